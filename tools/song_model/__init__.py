"""Makes the network of the method `song`. `python -m tools.song_model --help` tells how."""
