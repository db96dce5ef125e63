"""Splitting a song into stems with a small trained network, which `tools/song_model` makes."""

STEMS = ("vocals", "drums", "bass", "other")
