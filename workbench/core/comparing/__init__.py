"""What makes a comparison by ear fair: equal loudness, equal timing, and anchors."""
