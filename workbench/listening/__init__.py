"""Comparing by ear: line-ups, ABX, MUSHRA-style tests and their statistics."""
