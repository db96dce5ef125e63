"""The methods that factorize a spectrogram: NMF and its relatives, PCA and ICA."""
