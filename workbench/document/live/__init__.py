"""Removing noise from sound as it arrives."""
