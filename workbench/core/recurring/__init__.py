"""Finding and separating a sound that recurs, from one or a few occurrences. Start at search.py."""
