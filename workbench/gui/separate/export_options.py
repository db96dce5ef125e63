"""The fields that say what an export writes. The dialogs for one file and for many share them."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLayout, QWidget

from workbench.audio.encodings import ENCODINGS, FORMATS, VIDEO
from workbench.core.formatting import frequency_text
from workbench.document.export_settings import LOUDEST_LUFS, QUIETEST_LUFS, ExportSettings
from workbench.document.source import ROOT
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.widgets.inputs import Choice, Number, checkbox, line_edit
from workbench.gui.widgets.layout import grow, row

_RATES = (16000, 22050, 32000, 44100, 48000, 88200, 96000)
_USUAL_LUFS = -23
_Content = tuple[bool, tuple[int, ...], tuple[int, ...]]  # remix, only, without
_STEMS: _Content = (False, (), ())
_REMIX: _Content = (True, (), ())


def first_settings(version: Version, encoding: str = "wav") -> ExportSettings:
    """Before any export: the cleaned sound if the steps only clean, and otherwise every stem."""
    cleans = all(isinstance(step, Step) and step.method.family.cleans for step in version.steps)
    kept, cleaned = [track.id for track in version.tracks if not track.muted], version.source(ROOT)
    is_mixed = kept != [ROOT] or cleaned.gain_db or cleaned.gain_spans
    return ExportSettings(encoding, only=(ROOT,) if cleans and not is_mixed else ())


class ExportOptions(QObject):
    changed = Signal()

    def __init__(
        self, parent: QWidget, version: Version, last: ExportSettings, usual_pattern: str
    ) -> None:
        super().__init__(parent)
        self._version, self._last = version, last
        help = "Stems ignore the faders and sum to the recording. The remix applies the mixer."
        self.content = Choice({}, help)
        self.encoding = Choice(
            FORMATS,
            "Float keeps peaks above full scale. The others lower all files alike if they must.",
        )
        rates = sorted({*_RATES, last.rate or _RATES[0]})
        self.rate = Choice(
            {None: "Same rate"} | {rate: frequency_text(rate) for rate in rates}, "The sample rate."
        )
        self.dither = checkbox("Dither", "Adds faint noise, so that quiet sound is not distorted.")
        help = "One gain for all the files, so that together they have this loudness."
        self.normalise = checkbox("Bring to", help, last.loudness is not None)
        self.loudness = Number(QUIETEST_LUFS, LOUDEST_LUFS, 1, "LUFS", help)
        help = "{name} is the recording's name, {source} the source's, and / makes a subfolder."
        self.pattern = line_edit(last.pattern, help, usual_pattern)
        self.encoding.set_value(last.encoding)
        self.rate.set_value(last.rate)
        self.dither.setChecked(last.dither)
        self.loudness.setValue(_USUAL_LUFS if last.loudness is None else last.loudness)
        self._offer_contents(
            (last.remix, tuple(map(int, last.only)), tuple(map(int, last.without)))
        )
        self.encoding.currentIndexChanged.connect(lambda: self.follow(self._version))
        for signal in (
            self.content.activated, self.rate.currentIndexChanged, self.dither.toggled,
            self.normalise.toggled, self.loudness.valueChanged, self.pattern.textChanged,
        ):  # fmt: skip
            signal.connect(self._refresh)
        self._refresh()

    def rows(self) -> dict[str, QWidget | QLayout]:
        return {
            "Format": row(grow(self.encoding), self.rate, self.dither),
            "Export": self.content,
            "Loudness": row(self.normalise, self.loudness, None),
            "Names": self.pattern,
        }

    def settings(self) -> ExportSettings:
        """Raises WorkbenchError for a pattern that cannot be used."""
        remix, only, without = self.content.value()
        return replace(
            self._last,
            encoding=self.encoding.value(),
            remix=remix,
            only=only,
            without=without,
            pattern=self.pattern.text().strip(),
            rate=self.rate.value(),
            loudness=self.loudness.value() if self.normalise.isChecked() else None,
            dither=self.dither.isChecked(),
        )

    def follow(self, version: Version) -> None:
        """Offer the sources of the version as it is now."""
        self._version = version
        self._offer_contents(self.content.value())
        self._refresh()

    def _offer_contents(self, wanted: _Content) -> None:
        tracks = self._version.tracks if len(self._version.tracks) > 1 else ()
        contents = {_STEMS: "Stems: a file for each source" if tracks else "The recording"}
        if self.encoding.value() == VIDEO:
            contents = {}
        contents[_REMIX] = "Remix: one file, as the mixer is set"
        if soloed := [f"“{track.name}”" for track in tracks if track.solo]:
            contents[_REMIX] = f"Remix: only {', '.join(soloed)}, since solo is on"
        contents |= {(False, (track.id,), ()): f"Only “{track.name}”" for track in tracks}
        if len(tracks) > 2:
            contents |= {(False, (), (track.id,)): f"All but “{track.name}”" for track in tracks}
        self.content.offer(contents)
        self.content.set_value(wanted if wanted in contents else next(iter(contents)))

    def _refresh(self) -> None:
        encoding = ENCODINGS.get(self.encoding.value())
        self.dither.setVisible(encoding is not None and encoding.codec.bits == 16)
        self.loudness.setEnabled(self.normalise.isChecked())
        self.changed.emit()
