"""The Lessons workspace."""
