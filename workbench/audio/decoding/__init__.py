"""Reading the sound of any audio or video file. Every sample lands where the file's clock puts it.

FFmpeg demuxes, decodes and converts. This package decides what it is shown (`parts`), which tracks
are read (`tracks`) and where their frames go (`timeline`).
"""
