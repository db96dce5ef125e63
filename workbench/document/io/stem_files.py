"""A set of stem files as a version: finding their mix among them, or else summing them."""

from collections.abc import Sequence
from os.path import commonprefix
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_SOURCES
from workbench.core.steps import Steps, portion
from workbench.document.edits.steps import Request, add_step
from workbench.document.io.audio_files import find_audio
from workbench.document.io.opening import open_recordings
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart, Recording
from workbench.document.source import Source
from workbench.document.source_names import name_key
from workbench.document.version import Version
from workbench.methods.external.given_stems import require_fit
from workbench.methods.external.stems import STEMS
from workbench.methods.hints import Example

_NAMES_OF_MIXES = ("mix", "mixture", "mixdown", "full mix", "master", "original")
_PROBES, _PROBE_FRAMES = 16, 1 << 13
_MOST_LEFT_OVER = 0.1  # of a mix's energy, when the stems are taken from it


def open_stems(folder: Path, shown: Recording | None = None) -> Steps[Version]:
    """A version whose one step, yet to be fitted, has the folder's files as sources.

    Its recording is their mix: one of the files, else `shown` if they sum to it, else their sum.
    """
    files = find_audio([folder]).files
    if not 2 <= len(files) <= MAX_SOURCES:
        raise WorkbenchError(
            f"A folder of stems must hold 2 to {MAX_SOURCES} audio files. {folder.name} holds "
            f"{len(files)}."
        )
    stems = yield from portion(open_recordings(files), 0, 0.8)
    _require_alike(stems)
    whole = _mix_among(stems, shown)
    if whole is None:
        steps = mix(folder.resolve().name or "Stems", [MixturePart(stem) for stem in stems])
        whole = yield from portion(steps, 0.8, 1)
    return add_step(Version(whole), stems_request([stem for stem in stems if stem is not whole]))


def stems_request(stems: Sequence[Recording]) -> Request:
    """For the step in which each recording is a source, named after its file."""
    names = enumerate(_short_names(stems))
    hints = tuple(Example(index, name, stems[index]) for index, name in names)
    named = tuple(Source(hint.source, hint.name) for hint in hints)
    return Request(STEMS, STEMS.parameters(), hints=hints, named=named)


def _require_alike(stems: Sequence[Recording]) -> None:
    """The error names a file that differs from most of the others."""
    shapes = [(stem.rate, stem.frames) for stem in stems]
    model = max(stems, key=lambda stem: (stem.channels, shapes.count((stem.rate, stem.frames))))
    for stem in stems:
        require_fit(stem.name, stem, model, model.name)


def _short_names(recordings: Sequence[Recording]) -> list[str]:
    """Less the words that all start with, such as the song's title."""
    titles = [recording.title for recording in recordings]
    shared = commonprefix(titles)  # noqa: RUF071  (these are no paths)
    cut = max(shared.rfind(mark) for mark in " _-") + 1
    short = [title[cut:].strip() for title in titles]
    return short if all(name and not name.isdecimal() for name in short) else titles


def _mix_among(stems: list[Recording], shown: Recording | None) -> Recording | None:
    for stem, name in zip(stems, _short_names(stems), strict=True):
        if name_key(name) in _NAMES_OF_MIXES:
            return stem
    starts = np.linspace(0, stems[0].frames, _PROBES, endpoint=False).astype(int).tolist()
    is_alike = shown and shown.rate == stems[0].rate and abs(shown.seconds - stems[0].seconds) < 0.1
    candidates = [*stems, shown] if shown and is_alike else stems
    probes = {
        each: np.concatenate([each.read(s, s + _PROBE_FRAMES).mean(axis=1) for s in starts])
        for each in candidates
    }
    for candidate, probe in probes.items():
        others = [probes[stem] for stem in stems if stem is not candidate]
        left_over = np.square(probe - np.sum(others, axis=0)).sum()
        if len(others) > 1 and left_over < _MOST_LEFT_OVER * np.square(probe).sum():
            return candidate
    return None
