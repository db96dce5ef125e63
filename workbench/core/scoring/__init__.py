"""How close estimates come to their references."""
