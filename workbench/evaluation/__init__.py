"""Scoring methods over a folder of items whose true sources are known."""
