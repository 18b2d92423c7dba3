"""A whole matrix of numbers as one column of a model."""
