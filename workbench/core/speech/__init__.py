"""Noise removal by the trained speech network: frames, features, and the gains that it gives."""
