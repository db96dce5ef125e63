"""Instruments made from physical models, for demo music that is the project's own."""
