"""How methods apply the core to audio. Imported only when a fit starts, since it loads numba."""
