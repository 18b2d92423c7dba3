"""The libraries that tallybayes is compared with, each set up as a skilled user would."""
