"""A session for Python programs: the steps, sources and exports of the window."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from workbench.api.inputs import AudioLike, FilePath, parameters_from, recording_from, request_from
from workbench.api.step import Step
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.memory import require_memory
from workbench.core.steps import finish
from workbench.document.edits.steps import (
    add_step,
    span_in_frames,
)
from workbench.document.export_settings import ExportSettings
from workbench.document.fitting import update
from workbench.document.io.export import Export
from workbench.document.io.export_names import stem_names
from workbench.document.io.opening import open_recording
from workbench.document.io.sounds import save_sound, step_to_learn_from
from workbench.document.mixdown import rendered
from workbench.document.plug_ins.methods import find_method
from workbench.document.scores import Score, score_version
from workbench.document.session.file import open_session, save_session
from workbench.document.session.format import SUFFIX
from workbench.document.source import Source
from workbench.document.state import SessionState
from workbench.document.version import Version
from workbench.methods.plug_ins.function import Function

_log = logging.getLogger("workbench")


class Session:
    """One version of a recording. A call that fails changes nothing."""

    def __init__(self, state: SessionState) -> None:
        """Use `open` or `from_samples`."""
        self._state = state

    @classmethod
    def open(cls, path: FilePath, track: int | None = None) -> Self:
        """An audio or video file, or a saved session, whose current version it takes."""
        if Path(path).suffix.lower() == SUFFIX:
            opened = finish(open_session(Path(path)))
            state, notices = opened.state, opened.notices
        else:
            recording = finish(open_recording(Path(path), tracks=[track] if track else []))
            state, notices = SessionState().adding(Version(recording)), recording.notices
        if state.shown is None:
            raise WorkbenchError(f"{path} holds no recording.")
        _report(notices)
        return cls(state)

    @classmethod
    def from_samples(cls, samples: ArrayLike, rate: int) -> Self:
        """From (frames, channels), or (frames,) for mono."""
        return cls(
            SessionState().adding(Version(recording_from("samples", np.asarray(samples), rate)))
        )

    @property
    def _version(self) -> Version:
        assert self._state.shown
        return self._state.shown

    def _commit(self, version: Version, *asked: int) -> None:
        """Make it the present, with its steps up to date. Outside commands run only if `asked`."""
        before, version = self._state.fits(), finish(update(version, asked))
        self._state = self._state.replacing(version)
        _report(text for fit in self._state.fits() if fit not in before for text in fit.notices)

    def _track(self, name: str) -> Source:
        """By its name in `sources`, or in the window."""
        files = dict(zip(self.sources, self._version.tracks, strict=True))
        return files.get(name) or self._version.source_called(name)

    def _bring_up_to_date(self) -> None:
        self._commit(self._version)
        self._version.require_commands_run("Call its `update`.")

    @property
    def rate(self) -> int:
        return self._version.recording.rate

    @property
    def sources(self) -> list[str]:
        """Their names, as `stems` and `export` give them."""
        return stem_names(self._version.tracks)

    @property
    def steps(self) -> list[Step]:
        return [Step(self, step.id) for step in self._version.steps]

    def add(
        self,
        method: str | Function,
        *,
        on: str | None = None,
        span: tuple[float, float] | None = None,
        channels: Sequence[int] = (),
        examples: Mapping[str, AudioLike] | None = None,
        noise: AudioLike | None = None,
        stems: Mapping[str, AudioLike] | None = None,
        sounds: Sequence[str] = (),
        references: Sequence[AudioLike] = (),
        **settings: Any,
    ) -> Step:
        """Apply a method to the source `on`, or to the one that was last cleaned."""
        chosen = find_method(method)
        request = request_from(
            chosen,
            parameters_from(chosen, settings),
            self.rate,
            examples,
            noise,
            stems,
            sounds,
            references,
        )
        self._commit(self._version)
        version = self._version
        request = replace(
            request,
            source=self._track(on).id if on else None,
            span=span and span_in_frames(version.recording, *span),
            channels=tuple(channels),
        )
        version = add_step(version, request)
        self._commit(version, version.steps[-1].id)
        return self.steps[-1]

    def stems(self) -> dict[str, Floats]:
        """Each source as float32 (frames, channels), by name. They sum to the recording."""
        self._bring_up_to_date()
        version, recording = self._version, self._version.recording
        recording.require_audio()
        shape = len(version.tracks), recording.frames, recording.channels
        require_memory(4 * np.prod(shape, dtype=float), "`export` writes stems to disk instead.")
        stems, audio = np.empty(shape, np.float32), [version.stem(t.id) for t in version.tracks]
        for _, (start, stop), part in rendered(audio, (0, recording.frames)):
            stems[:, start:stop] = part
        return dict(zip(self.sources, stems, strict=True))

    def export(
        self,
        folder: FilePath,
        *,
        format: str = "wav",
        only: str | Sequence[str] = (),
        without: str | Sequence[str] = (),
        remix: bool = False,
        name: str = "",
        rate: int | None = None,
        loudness: float | None = None,
        dither: bool = True,
        span: tuple[float, float] | None = None,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write files as `workbench export` does, whose flags these are. Returns their paths.

        The session remembers the settings, for when it is saved and used as a recipe.
        """
        chosen, left_out = ((s,) if isinstance(s, str) else tuple(s) for s in (only, without))
        settings = ExportSettings(format, remix, chosen, left_out, name, rate, loudness, dither)
        frames = span and span_in_frames(self._version.recording, *span)
        self._bring_up_to_date()
        export = Export(self._version, Path(folder), settings, frames)
        export.check(self._state.all_recordings(), overwrite)
        exported = finish(export.steps())
        self._state = replace(self._state, export=export.settings)
        _report(exported.notices)
        return list(exported.paths)

    def scores(self) -> dict[str, Score]:
        """Each source's score, if the recording was mixed in the program. Otherwise none."""
        self._bring_up_to_date()
        scores = finish(score_version(self._version))
        tracks = zip(self.sources, self._version.tracks, strict=True)
        return {name: scores[track.id] for name, track in tracks if track.id in scores}

    def save_sound(self, name: str, source: str) -> None:
        """Keep a source's spectra as a learned sound, in place of any of that name."""
        self._commit(self._version)
        source_id = self._track(source).id
        step = step_to_learn_from(self._version, source_id)
        if step is None:
            raise WorkbenchError(f"No step has learned spectra of {source} that could be saved.")
        save_sound(name, step, source_id)

    def save(self, path: FilePath, *, embed: bool = False) -> None:
        """`embed` puts the audio in the file, for sharing."""
        finish(save_session(self._state, Path(path), embed=embed))


def _report(notices: Iterable[str]) -> None:
    for notice in notices:
        _log.warning("%s", notice)
