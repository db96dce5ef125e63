"""Arrays reduced to what a screen can show. Nothing here waits for a compiler."""
