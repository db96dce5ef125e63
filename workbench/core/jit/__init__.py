"""Compiling hot loops with numba."""
