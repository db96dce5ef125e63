"""Instruments made from physical models, for demo music that is the project's own."""

RATE = 16000  # of all the lessons' audio
