"""Replays as videos with their sound: of a fit, of the playhead's run, and of a lesson."""
