"""What makes a comparison by ear fair: equal loudness and timing, anchors, and statistics."""
