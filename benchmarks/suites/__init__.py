"""One module a suite, found by its file name.

A suite lists its `SECTIONS`: functions that take a `Session` and print tables. A section's docstring is its
heading (the first line) and its method (the rest).
"""
