"""A file's sound tracks, and which of them opens unless another is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Track:
    number: int  # from 1, among the sound tracks
    codec: str  # empty if FFmpeg cannot decode it
    rate: int
    channels: int
    language: str = ""
    title: str = ""
    is_default: bool = False

    def __str__(self) -> str:
        channels = {1: "mono", 2: "stereo"}.get(self.channels, f"{self.channels} channels")
        details = self.title, self.language, channels if self.codec else "cannot be decoded"
        return f"{self.number} ({', '.join(filter(None, details))})"


def default_tracks(tracks: Sequence[Track]) -> tuple[int, ...]:
    """The numbers of the tracks that make the recording: one, or a camera's mono tracks."""
    usable = [track for track in tracks if track.codec] or tracks
    is_mono_pcm = all(t.channels == 1 and t.codec.startswith("pcm_") for t in usable)
    if is_mono_pcm and len({(track.rate, track.language) for track in usable}) == 1:
        return tuple(track.number for track in usable)
    return (next((track for track in usable if track.is_default), usable[0]).number,)
