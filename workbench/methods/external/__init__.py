"""The methods whose components are audio that was made elsewhere."""
