"""The user's choices of what the stage shows, and the colours that follow from them."""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import Any

from PySide6.QtCore import QObject, Signal

from workbench.display.spectrogram import Tinting
from workbench.document.stem import combine, terms_of
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.widgets import theme

_RESIDUAL = "Residual"  # the key in `Result.spectra` of what belongs to no source


class Tool(StrEnum):
    """What the mouse does on the spectrogram. Each value is the id of the tool's command."""

    SELECT = "view.select"
    PICK = "view.pick"
    PAINT = "guide.paint"
    BOX = "guide.box"
    ERASE = "guide.erase"
    HEAL = "repair.heal"
    REMOVE = "repair.remove"
    MOVE = "sources.cut"


class ViewMode(Enum):
    SOURCES = auto()  # the recording, coloured by source
    ORIGINAL = auto()


# What the spectrogram shows. A str is a key of `Result.spectra`, and an int is a source's id.
Shown = ViewMode | str | int


@dataclass(frozen=True)
class DisplayChoices:
    shown: Shown = ViewMode.SOURCES
    channels: tuple[int, ...] = ()  # from 0; none means all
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

    def forget_recording(self) -> None:
        self.set(shown=ViewMode.SOURCES, channels=(), collapsed=frozenset(), tool=Tool.SELECT)

    def shown_for(self, app: AppState) -> Shown:
        """What the user chose to see or, if that is not on offer, the first option."""
        options = offered(app)
        return self.choices.shown if self.choices.shown in options else next(iter(options))


def offered(app: AppState) -> dict[Shown, str]:
    """What the spectrogram can show, with a label for each."""
    version, step = app.version, app.fitted
    if version is None or ([version.recording] == list(version.flow.stems.values()) and not step):
        return {ViewMode.ORIGINAL: "Original"}
    modes: dict[Shown, str] = {ViewMode.SOURCES: "Sources", ViewMode.ORIGINAL: "Original"}
    spectra = {key: key for key in required(step.result).spectra()} if step else {}
    return modes | spectra | {track.id: f"Only {track.name}" for track in version.tracks}


def tinting(app: AppState, playback: MixPlayback, shown: Shown) -> Tinting | None:
    """What is heard is drawn in its source's colour, and the rest in grey. None is uncoloured."""
    version, step = playback.version, app.fitted
    is_fitting = app.preview and app.preview.step is None
    if version is None or is_fitting or shown in (ViewMode.ORIGINAL, _RESIDUAL):
        return None
    grey = theme.rgb(theme.colour("wave").darker(135 if theme.is_dark() else 75))
    if step and playback.auditioning:
        sources = {k: version.source_of(step, k) for k in app.chosen}
        audible = {
            version.flow.audio_of(step.id, [k for k in sources if sources[k] == source]): source
            for source in dict.fromkeys(sources.values())
        }
        taken = ((-1.0, terms_of(audio)) for audio in audible)
        silent = [combine(version.recording, [(1.0, terms_of(version.recording)), *taken])]
    else:
        gains = version.gains()
        audible = {version.stem(track.id): track for track in version.tracks if gains[track.id]}
        silent = [version.stem(track.id) for track in version.tracks if not gains[track.id]]
    colours = [theme.rgb(theme.ink(source.colour)) for source in audible.values()]
    return Tinting((*audible, *silent), (*colours, *[grey] * len(silent)))
