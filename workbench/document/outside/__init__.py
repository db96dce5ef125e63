"""Running outside separators: the user's commands, their processes, and their files."""
