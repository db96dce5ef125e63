"""Builds resources/grouping_model.npz."""
