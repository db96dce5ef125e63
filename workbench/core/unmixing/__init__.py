"""Separating sources by where they are: one unmixing matrix, or one for each frequency."""
