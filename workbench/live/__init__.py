"""Live mode: noise removed from sound as it arrives. No Qt."""
