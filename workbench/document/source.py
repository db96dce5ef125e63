"""A named, coloured set of components, with its place in the mixer."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from workbench.methods.method import REST

# After Okabe and Ito (2008), whose colours stay apart for colour-blind eyes, then Paul Tol's.
PALETTE = (
    "#56b4e9", "#f0a030", "#2fc69b", "#e07fb5", "#f0e442", "#8f8cff",
    "#f2673a", "#a9d35b", "#7fe3e8", "#c9a27e", "#c56bf0", "#ffb3b3",
)  # fmt: skip
QUIETEST_DB, LOUDEST_DB = -60.0, 12.0


@dataclass(frozen=True)
class Source:
    id: int  # within its run
    name: str
    colour: str
    gain_db: float = 0.0
    muted: bool = False
    solo: bool = False
    stem_name: str = ""  # for its file, such as "source-1", until the user gives it a name

    @property
    def gain(self) -> float:
        """The fader's factor. Its bottom end is silence."""
        return 0.0 if self.gain_db <= QUIETEST_DB else 10 ** (self.gain_db / 20)


REST_SOURCE = Source(REST, "Rest", "#9aa1ad", stem_name="rest")


def new_source(
    others: Iterable[Source], name: str = "", source_id: int | None = None, automatic: bool = False
) -> Source:
    """A source whose id, colour and numbered name none of the others has.

    `automatic` says that a `name` comes from the program, not from the user.
    """
    others = list(others)
    if source_id is None:
        source_id = max((source.id for source in others), default=-1) + 1
    names, colours = {source.name for source in others}, [source.colour for source in others]
    numbered = (f"Source {number}" for number in count(len(others) + 1))
    automatic, name = automatic or not name, name or next(n for n in numbered if n not in names)
    stem_name = name.lower().replace(" ", "-") if automatic else ""
    return Source(source_id, name, min(PALETTE, key=colours.count), stem_name=stem_name)
