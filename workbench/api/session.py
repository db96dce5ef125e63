"""A session for Python programs: the steps, sources and exports of the window."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from workbench.api.inputs import AudioLike, FilePath, parameters_from, recording_from, request_from
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.memory import require_memory
from workbench.core.steps import finish
from workbench.document import step as steps
from workbench.document.edits.routing import send
from workbench.document.edits.sources import add_source
from workbench.document.edits.steps import (
    add_step,
    change_step,
    is_called,
    remove_step,
    send_for_a_span,
    span_in_frames,
)
from workbench.document.export_settings import ExportSettings
from workbench.document.fitting import update
from workbench.document.io.export import Export
from workbench.document.io.export_names import stem_names
from workbench.document.io.opening import open_recording
from workbench.document.mixdown import rendered
from workbench.document.session.file import open_session, save_session
from workbench.document.session.format import SUFFIX
from workbench.document.state import SessionState
from workbench.document.version import Version
from workbench.methods import method_named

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
    def steps(self) -> list["Step"]:
        return [Step(self, step.id) for step in self._version.steps]

    def add(
        self,
        method: str,
        *,
        on: str | None = None,
        span: tuple[float, float] | None = None,
        channels: Sequence[int] = (),
        examples: Mapping[str, AudioLike] | None = None,
        noise: AudioLike | None = None,
        stems: Mapping[str, AudioLike] | None = None,
        **settings: Any,
    ) -> "Step":
        """Apply a method to the source `on`, or to the one that was last cleaned."""
        chosen = method_named(method)
        request = request_from(
            chosen, parameters_from(chosen, settings), self.rate, examples, noise, stems
        )
        version = finish(update(self._version))
        request = replace(
            request,
            source=version.source_called(on).id if on else None,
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

    def save(self, path: FilePath, *, embed: bool = False) -> None:
        """`embed` puts the audio in the file, for sharing."""
        finish(save_session(self._state, Path(path), embed=embed))


class Step:
    """One step of a session, as it is now. Components count from 0, like the columns of `w`."""

    def __init__(self, session: Session, step_id: int) -> None:
        self._session, self._id = session, step_id

    @property
    def _step(self) -> steps.Step:
        step = self._session._version.step(self._id)
        if not isinstance(step, steps.Step):
            raise WorkbenchError("This step is a move, or has been removed.")
        return step

    def _array(self, name: str) -> Floats:
        step = self._step
        arrays = step.result.arrays() if step.result else {}
        if name not in arrays:
            raise WorkbenchError(f"A step of {step.method.name} has no {name}.")
        return arrays[name].copy()

    @property
    def w(self) -> Floats:
        """The dictionary: (bins, components), or (bins, components, lags) for `nmd`."""
        return self._array("w")

    @property
    def h(self) -> Floats:
        """The activations: (components, frames)."""
        return self._array("h")

    @property
    def costs(self) -> Floats:
        """The cost before the first iteration and after each."""
        return self._array("costs")

    def send(
        self, components: Iterable[int], to: str, span: tuple[float, float] | None = None
    ) -> None:
        """Send components to a source, which is made if there is none of that name."""
        version, chosen, count = self._session._version, set(components), len(self._step.owners)
        if strangers := chosen - set(range(count)):
            raise WorkbenchError(
                f"There is no component {strangers.pop()}. They are 0 to {count - 1}."
            )
        known = next((s for s in version.mixer_sources(self._step) if is_called(s, to)), None)
        version, source = (version, known.id) if known else add_source(version, to)
        if span:
            frames = span_in_frames(version.recording, *span)
            self._session._commit(send_for_a_span(version, self._id, chosen, source, frames))
        else:
            self._session._commit(send(version, self._id, chosen, source))

    def change(self, **settings: Any) -> None:
        """Give it other settings. Later steps follow."""
        parameters = parameters_from(self._step.method, self._step.parameters.values() | settings)
        version = change_step(self._session._version, self._id, parameters=parameters)
        self._session._commit(version, self._id)

    def update(self) -> None:
        """Run its outside command again, if it is out of date. Other steps follow by themselves."""
        self._session._commit(self._session._version, self._id)

    def bypass(self, bypassed: bool = True) -> None:
        self._session._commit(change_step(self._session._version, self._id, bypassed=bypassed))

    def remove(self) -> None:
        self._session._commit(remove_step(self._session._version, self._id))


def _report(notices: Iterable[str]) -> None:
    for notice in notices:
        _log.warning("%s", notice)
