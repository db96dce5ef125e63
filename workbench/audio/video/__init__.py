"""Writing a video again with new sound. All else is copied, packet for packet.

`containers` knows what each kind of file holds, `plan` decides what one video gets, and `remuxer`
writes it, with the sound (`retiming`) and the picture (`packets`) on one clock.
"""
