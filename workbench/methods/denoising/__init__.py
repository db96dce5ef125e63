"""The methods that divide a sound into a target and a noise."""
