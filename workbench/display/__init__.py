"""What the window draws, as arrays: spectrograms, waveforms and lanes. No Qt."""
