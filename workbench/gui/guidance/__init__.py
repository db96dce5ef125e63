"""Guiding a factorization with marks, paint and examples."""
