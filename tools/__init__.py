"""Scripts that build what ships in resources/ and sessions/."""
