"""Sparse models: sparse coding, dictionary learning, and when a dictionary is identifiable."""
