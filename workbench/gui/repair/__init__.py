"""Reviewing and adding repairs."""
