"""Training the network of "Reduce reverb"."""
