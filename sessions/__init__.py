"""Example sessions, offered on the welcome screen."""
