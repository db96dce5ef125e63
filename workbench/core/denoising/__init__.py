"""Removing noise frame by frame, given a sample of it."""
