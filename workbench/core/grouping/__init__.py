"""Which components belong together."""
