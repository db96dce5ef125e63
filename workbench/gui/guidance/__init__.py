"""Guiding a separation with marks, paint and examples."""
