"""The viewers of the stage, the window's centre. They share one time and one frequency axis."""
