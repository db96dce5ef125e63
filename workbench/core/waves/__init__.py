"""Locating sources with the wave equation, in a simulated room of known shape."""
