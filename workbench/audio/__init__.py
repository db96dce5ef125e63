"""Decoding, caching, writing and playing audio."""
