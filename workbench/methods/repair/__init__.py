"""The methods that find damaged samples and replace them."""
