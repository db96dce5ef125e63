"""Song: vocals, drums, bass and other, from a small trained network."""

from dataclasses import dataclass

from workbench.core.song import STEMS
from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters


@dataclass(frozen=True)
class SongParameters(Parameters):
    def stem_count(self) -> int:
        return len(STEMS)


SONG = Method(
    name="song",
    family=Family.STEMS,
    job="Split a song",
    algorithm="Song network",
    summary="A small trained network finds the vocals, drums, bass and all else.",
    parameters=SongParameters,
    solver="workbench.methods.song.fit_song:solve",
    sources=tuple(name.capitalize() for name in STEMS),
    takes=frozenset({Takes.MARKS, Takes.PAINT}),
)
