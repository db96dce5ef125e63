"""Removing noise: the dictionary as it learns, the noise sample, and live mode."""
