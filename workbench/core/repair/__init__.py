"""Audio inpainting. Finding damage (clipping, clicks, dropouts) is kept apart from filling it."""
