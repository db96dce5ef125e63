"""The files that users exchange: stems, labels, learned sounds and folders of audio."""
