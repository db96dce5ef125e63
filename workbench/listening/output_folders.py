"""Reading what `workbench run` and `workbench evaluate` write, as the sounds of a test."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from json import loads
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.scoring.si_sdr import best_pairs
from workbench.core.steps import Steps, portion
from workbench.document.io.audio_files import is_audio
from workbench.document.io.files import check_format
from workbench.document.io.opening import open_recordings
from workbench.document.session.file import read_manifest
from workbench.document.session.format import SUFFIX
from workbench.listening.conforming import conformed
from workbench.listening.formats import (
    EVALUATION_FILE,
    EVALUATION_FORMAT,
    EVALUATION_VERSION,
    MIXTURE,
    REFERENCE,
    reading,
)
from workbench.listening.pairing import pair_by_name

_REMOVED = "removed", "noise", "rest"  # what a cleaning method takes out is not rated
_PAIRING_RATE, _PAIRING_SECONDS = 8000, 600

SummedFiles = tuple[Path, ...]  # whose sum is one sound
# By item and source, and then by condition.
FilesBySound = dict[tuple[str, str], dict[str, SummedFiles]]


def visible(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX")))


def audio_in(folder: Path) -> list[Path]:
    return [path for path in visible(folder) if is_audio(path)]


@contextmanager
def evaluation_content(folder: Path) -> Iterator[Any]:
    """The JSON of its results. An error in reading it is reported as damage."""
    path = folder / EVALUATION_FILE
    with reading(path, "an evaluation"):
        content = loads(path.read_bytes())
        check_format(content, path, EVALUATION_FORMAT, EVALUATION_VERSION)
        for row in (*content["references"], *content["rows"]):
            if Path(row["file"]).anchor or ".." in Path(row["file"]).parts:
                raise ValueError("a file lies outside its folder")
        yield content


def evaluation_sounds(folder: Path) -> FilesBySound:
    sounds: FilesBySound = {}
    with evaluation_content(folder) as content:
        for row in (row for row in (*content["references"], *content["rows"]) if row["file"]):
            own = sounds.setdefault((str(row["item"]), str(row["source"])), {})
            own[str(row["method"])] = (folder / row["file"],)
    sounds = {key: own for key, own in sounds.items() if REFERENCE in own and len(own) > 1}
    if not sounds:
        raise WorkbenchError(f"The evaluation in {folder} has no audio. Run it without --no-audio.")
    return sounds


def run_sounds(folder: Path) -> Steps[FilesBySound]:
    """Empty unless the folder is the --out of one run, or has such a folder for each condition."""
    if jobs := _jobs_in(folder):
        return {
            (item, ""): {REFERENCE: (_input_of(job),), **{p.stem: (p,) for p in audio_in(job)}}
            for item, job in jobs.items()
        }
    inner = [path for path in visible(folder) if path.is_dir()]
    if not any(map(_jobs_in, inner)):
        return {}
    truth = next((path for path in inner if path.name.lower() == REFERENCE), None)
    conditions = {path.name: _stems_in(path) for path in inner if path is not truth}
    jobs = {item: job for path in inner for item, job in _jobs_in(path).items()}
    references, sounds = _stems_in(truth) if truth else {}, FilesBySound()
    for item, job in sorted(jobs.items()):
        if truth and item not in references:
            raise WorkbenchError(f"There is no reference for {item} in {truth}.")
        outputs = {name: stems[item] for name, stems in conditions.items() if item in stems}
        first = next(iter(outputs.values()), {})
        wanted = references.get(item) or {
            name: path for name, path in first.items() if name.partition("-")[0] not in _REMOVED
        }
        mix = _input_of(job, required=not truth)
        for source, path in wanted.items():
            own = {REFERENCE: (path,), MIXTURE: (mix,)} if truth else {REFERENCE: (mix,)}
            sounds[item, source] = {name: f for name, f in own.items() if f[0].is_file()}
        for name, stems in outputs.items():
            for source, files in (yield from portion(_paired(wanted, stems), 0, 0)).items():
                sounds[item, source][name] = files
    return sounds


def _jobs_in(folder: Path) -> dict[str, Path]:
    """The subfolders that `run` has written, each with its stems and the session of its name."""
    inner = (path for path in visible(folder) if (path / f"{path.name}{SUFFIX}").is_file())
    # A folder that has a reference of its own is an item laid out by hand.
    stems = {path: [each.stem.lower() for each in audio_in(path)] for path in inner}
    return {path.name: path for path, own in stems.items() if own and REFERENCE not in own}


def _stems_in(folder: Path) -> dict[str, dict[str, Path]]:
    """By item and stem, from ITEM/STEM.wav or, for one stem, ITEM.wav."""
    found = {path.stem: {"": path} for path in audio_in(folder)}
    for inner in filter(Path.is_dir, visible(folder)):
        if stems := {p.stem: p for p in audio_in(inner) if p.stem.lower() != MIXTURE}:
            found[inner.name] = stems
    return found


def _input_of(job: Path, required: bool = True) -> Path:
    """The file that the job's session was made from. It need not exist, unless `required`."""
    session = job / f"{job.name}{SUFFIX}"
    with reading(session, "a session"):
        manifest = read_manifest(session)
        version = manifest["parts"][manifest["versions"][manifest["current"]]["part"]]
        stored = manifest["recordings"][version["of"]["recording"]].get("path")
        path = (job.resolve() / stored).resolve() if stored else job
    if required and not path.is_file():
        raise WorkbenchError(
            f"The input of {job} would be the reference, but it is not one file that is still in "
            "its place. Put references in a folder named reference, beside those of the runs."
        )
    return path


def _paired(wanted: Mapping[str, Path], stems: Mapping[str, Path]) -> Steps[dict[str, SummedFiles]]:
    """Pair stems with sources as an evaluation does: by name, and numbered ones by correlation."""
    meaningful = [name for name in wanted if name and not name.startswith("source-")]
    named, spare = pair_by_name(wanted, stems) if meaningful else ({}, list(stems))
    pairs = {source: tuple(stems[name] for name in names) for source, names in named.items()}
    left = [source for source in wanted if source not in pairs]
    if left and spare:
        similarity = yield from _squared_correlations(
            [wanted[s] for s in left], [stems[s] for s in spare]
        )
        pairs |= {left[row]: (stems[spare[k]],) for row, k in best_pairs(similarity).items()}
    return pairs


def _squared_correlations(wanted: Sequence[Path], stems: Sequence[Path]) -> Steps[Any]:
    """The squared correlations (wanted, stems), at a low rate that all can share."""
    recordings = yield from open_recordings([*wanted, *stems])
    signals = yield from conformed(recordings, 0, _PAIRING_SECONDS, _PAIRING_RATE, 2)
    frames = min(signal.frames for signal in signals)
    rows = np.array([signal.read(0, frames).ravel() for signal in signals])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30
    return np.square(rows[: len(wanted)] @ rows[len(wanted) :].T)
