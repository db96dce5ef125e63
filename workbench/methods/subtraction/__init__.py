"""The methods that model an unwanted sound and subtract it: hum, bleed and reverberation."""
