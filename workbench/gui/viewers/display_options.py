"""The user's choices of how the stage looks, and the colours that follow from them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.display.pixels import Colour
from workbench.display.spectrogram import Tinting
from workbench.document.run import Run
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.widgets import theme
from workbench.methods.pictures import Factors

SOURCES, INPUT = "Sources", "Input"


@dataclass(frozen=True)
class DisplayChoices:
    shown: str | int = SOURCES  # or INPUT, the name of a result's spectra, or a source's id
    window_ms: float | None = None
    range_db: float = 66.0
    order: str = "source"
    collapsed: frozenset[int] = frozenset()  # source ids
    tool: str = "Select"


class DisplayOptions(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.now = DisplayChoices()

    def set(self, **changes: Any) -> None:
        look = replace(self.now, **changes)
        if look != self.now:
            self.now = look
            self.changed.emit()

    def forget_sources(self) -> None:
        self.set(shown=SOURCES, collapsed=frozenset(), tool="Select")


def offered(run: Run | None) -> dict[str | int, str]:
    """What the spectrogram can show, with the words for each."""
    if run is None:
        return {INPUT: INPUT}
    names: dict[str | int, str] = {name: name for name in (SOURCES, INPUT, *run.result.spectra())}
    return names | {track.id: f"Only {track.name}" for track in run.tracks}


def tinting(app: AppState, playback: PlaybackController, shown: str | int) -> Tinting | None:
    """What is heard is in colour, and what is not is grey."""
    run = app.pictured_run
    if run is None or shown in (INPUT, "Residual", "Restored"):
        return None
    gains, grey = (
        run.gains(),
        theme.rgb(theme.colour("wave").darker(135 if theme.is_dark() else 75)),
    )

    def colour(source_id: int, component: int | None) -> Colour | None:
        if isinstance(shown, int) and source_id != shown:
            return None
        heard = component in app.chosen if playback.auditioning else gains.get(source_id, 1) > 0
        return theme.rgb(theme.ink(run.source(source_id).colour)) if heard else grey

    colours = [colour(owner, component) for component, owner in enumerate(run.owners)]
    distinct = tuple(dict.fromkeys(colours))
    weights = np.array([[each == one for each in colours] for one in distinct], np.float32)
    factors = app.pictures.get(Factors)
    levels = factors.levels if app.moment and factors else run.heard.levels
    return Tinting(levels, weights, distinct, *app.pictured_span, colour(run.outside_owner, None))
