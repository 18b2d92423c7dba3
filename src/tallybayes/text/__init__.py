"""UTF-8 to tokens, terms and ids. Each stage is a kernel that fills flat arrays for a run of rows:

    texts -> replies (blank out quotes) -> scanner (tokens) -> phrases (stop words, keywords) -> terms (ids)

`analyzer` runs the stages, and `vocabulary` holds the ids.
"""
