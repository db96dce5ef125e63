"""The methods that separate sources by their differences between channels."""
