"""The Separate workspace: running methods, and the mixer."""
