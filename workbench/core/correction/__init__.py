"""The mathematics of correcting masks from hints. `methods.correction.learning` combines it."""
