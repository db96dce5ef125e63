"""The user's choices of what the stage shows, and the colours that follow from them."""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from workbench.display.pixels import Colour
from workbench.display.spectrogram import Tinting
from workbench.document.run import Run
from workbench.gui.app.state import AppState
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.widgets import theme
from workbench.methods.method import Family
from workbench.methods.pictures import Factors

_RESIDUAL = "Residual"  # the key in `Result.spectra` of what belongs to no source


class Tool(StrEnum):
    """What the mouse does on the spectrogram. Each value is the id of the tool's command."""

    SELECT = "view.select"
    PICK = "view.pick"
    PAINT = "guide.paint"
    BOX = "guide.box"
    ERASE = "guide.erase"
    HEAL = "repair.heal"


class ViewMode(Enum):
    SOURCES = auto()  # the input, coloured by source
    INPUT = auto()


# What the spectrogram shows. A str is a key of `Result.spectra`, and an int is a source's id.
Shown = ViewMode | str | int


@dataclass(frozen=True)
class DisplayChoices:
    shown: Shown = ViewMode.SOURCES
    window_ms: float | None = None
    range_db: float = 66.0
    order: str = "source"
    collapsed: frozenset[int] = frozenset()  # source ids
    tool: Tool = Tool.SELECT


class DisplayOptions(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.choices = DisplayChoices()

    def set(self, **changes: Any) -> None:
        choices = replace(self.choices, **changes)
        if choices != self.choices:
            self.choices = choices
            self.changed.emit()

    def forget_sources(self) -> None:
        self.set(shown=ViewMode.SOURCES, collapsed=frozenset(), tool=Tool.SELECT)

    def shown_for(self, run: Run | None) -> Shown:
        """What the user chose to see or, if this run does not offer that, its first option."""
        options = offered(run)
        return self.choices.shown if self.choices.shown in options else next(iter(options))


def offered(run: Run | None) -> dict[Shown, str]:
    """What the spectrogram can show, with a label for each."""
    if run is None:
        return {ViewMode.INPUT: "Input"}
    modes: dict[Shown, str] = {ViewMode.SOURCES: "Sources", ViewMode.INPUT: "Input"}
    spectra = {key: key for key in run.result.spectra()}
    return modes | spectra | {track.id: f"Only {track.name}" for track in run.tracks}


def tinting(app: AppState, playback: MixPlayback, shown: Shown) -> Tinting | None:
    """Audible sources are drawn in their colour, and muted ones in grey. None is uncoloured."""
    run = app.pictured_run
    if run is None or shown in (ViewMode.INPUT, _RESIDUAL):
        return None
    if run.method.family is Family.REPAIR and isinstance(shown, str):  # the restored audio alone
        return None
    gains = run.gains()
    grey = theme.rgb(theme.colour("wave").darker(135 if theme.is_dark() else 75))

    def colour(source_id: int, component: int | None) -> Colour | None:
        if isinstance(shown, int) and source_id != shown:
            return None
        audible = component in app.chosen if playback.auditioning else gains.get(source_id, 1) > 0
        return theme.rgb(theme.ink(run.source(source_id).colour)) if audible else grey

    colours = [colour(owner, component) for component, owner in enumerate(run.owners)]
    distinct = tuple(dict.fromkeys(colours))
    weights = np.array([[each == one for each in colours] for one in distinct], np.float32)
    factors = app.pictures.get(Factors)
    levels = factors.levels if app.preview and factors else run.heard.levels
    return Tinting(levels, weights, distinct, *app.pictured_span, colour(run.outside_owner, None))
