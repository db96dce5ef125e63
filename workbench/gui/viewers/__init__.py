"""The pictures on the stage, which share one time axis and one frequency axis."""
