"""Kinds of column. Each counts, weighs and scores its own values; `base.Column` is what they have in common."""
