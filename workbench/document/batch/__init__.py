"""Applying one recipe to many files."""
