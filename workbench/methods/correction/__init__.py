"""Correcting any ratio masks from marks, paint and examples, also where no hint lies."""
