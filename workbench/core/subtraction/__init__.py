"""Modelling an unwanted sound so that it can be subtracted: hum, bleed and reverberation."""
