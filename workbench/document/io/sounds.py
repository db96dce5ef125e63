"""The library of learned sounds: a source's spectra, kept under a name for other recordings."""

import hashlib
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from workbench.audio.folders import data_folder
from workbench.core.arrays import Array, Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.document.io.files import replacing, safe_name
from workbench.document.source_names import name_key
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.hints import Sound

VERSION = 1
_SUFFIX = ".npz"
_LONGEST_NAME = 120
_MOST_ATOMS = 128
_SPECTRA_OF_A_PATCH = 4
_DEAD = 1e-9  # of the strongest atom's energy


def _removed_sound(step: Step, source_id: int) -> Sound | None:
    is_removed = step.result and step.owners[-1:] == (source_id,)
    return step.result.removed_sound() if step.result and is_removed else None


def can_save_sound(step: Step, source_id: int) -> bool:
    if _removed_sound(step, source_id):
        return True
    factors = step.result.dictionary() if step.result else None
    if factors is None or factors.atoms.min() < 0:
        return False
    return bool(np.isin(factors.owners, step.members(source_id)).any())


def step_to_learn_from(version: Version, source_id: int) -> Step | None:
    """The last step that has spectra of the source."""
    steps = (step for step in reversed(version.steps) if isinstance(step, Step))
    return next(
        (s for s in steps if s.id in version.flow.components and can_save_sound(s, source_id)), None
    )


def save_sound(name: str, step: Step, source_id: int) -> None:
    """Replaces a sound of the same name; see `has_sound`."""
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise WorkbenchError(f"A sound needs a name of 1 to {_LONGEST_NAME} characters.")
    sound = _removed_sound(step, source_id) or Sound(source_id, name, *_dictionary(step, source_id))
    with explained(f"Cannot save the sound {name!r}"), replacing(_path(name)) as file:
        np.savez(
            file,
            version=VERSION,
            name=name,
            atoms=sound.atoms,
            bin_hz=sound.bin_hz,
            heard=sound.heard,
            in_order=sound.in_order,
        )


def has_sound(name: str) -> bool:
    """Case and spacing do not count in names."""
    return _path(name).is_file()


def sound_names() -> list[str]:
    names = []
    for path in data_folder("sounds").glob(f"*{_SUFFIX}"):
        with suppress(WorkbenchError), _opened(path) as arrays:
            if path == _path(name := str(arrays["name"])):
                names.append(name)
    return sorted(names, key=name_key)


def load_sound(name: str, source_id: int) -> Sound:
    """The sound as a hint for the given source."""
    with _opened(_existing(name)) as arrays:
        if arrays["version"] > VERSION:
            raise WorkbenchError(
                f"The sound {name!r} was saved by a newer version. Update Separation Workbench."
            )
        atoms, bin_hz = arrays["atoms"].astype(np.float32), float(arrays["bin_hz"])
        if not (atoms.ndim == 2 and 0 <= atoms.min() < atoms.max() < np.inf > bin_hz > 0):
            raise ValueError("it holds no spectra")
        heard, in_order = bool(arrays.get("heard")), bool(arrays.get("in_order"))
        return Sound(source_id, str(arrays["name"]), atoms, bin_hz, heard, in_order)


def delete_sound(name: str) -> None:
    with explained(f"Cannot delete the sound {name!r}"):
        _existing(name).unlink()


def _path(name: str) -> Path:
    # The digest keeps apart names that differ only in what a file's name cannot hold.
    digest = hashlib.sha256(name_key(name).encode(errors="replace")).hexdigest()[:8]
    return data_folder("sounds") / f"{safe_name(name_key(name))}-{digest}{_SUFFIX}"


def _existing(name: str) -> Path:
    if not has_sound(name):
        names = ", ".join(sound_names())
        advice = f"The library has: {names}." if names else "None has been saved yet."
        raise WorkbenchError(f"There is no learned sound {name!r}. {advice}")
    return _path(name)


@contextmanager
def _opened(path: Path) -> Iterator[Mapping[str, Array]]:
    try:
        with explained(f"Cannot read {path}"), path.open("rb") as file:
            yield np.lib.npyio.NpzFile(file, allow_pickle=False)
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise WorkbenchError(f"{path} is damaged ({error}). Save the sound again.") from error


def _dictionary(step: Step, source_id: int) -> tuple[Floats, float, bool]:
    """The source's spectra, strongest first, their bins' spacing, and whether they are frames.

    Frames keep their levels and sum to one on average. Other spectra each sum to one.
    """
    factors = step.result.dictionary() if step.result else None
    if factors is None or factors.atoms.min() < 0:
        raise WorkbenchError(f"{step.method.algorithm} learns no spectra that could be saved.")
    own = np.flatnonzero(np.isin(factors.owners, step.members(source_id)))
    atoms = factors.atoms[:, own].astype(float)
    energies = np.array([np.square(factors.activations[k], dtype=float).sum() for k in own])
    if atoms.ndim == 3:
        # A patch is kept as the spectra of its stages, which are shortest at its attack.
        edges = np.unique(np.geomspace(1, atoms.shape[2] + 1, _SPECTRA_OF_A_PATCH + 1).round())
        atoms = np.add.reduceat(atoms, edges[:-1].astype(int) - 1, axis=2).reshape(len(atoms), -1)
        energies = energies.repeat(len(edges) - 1)
    energies = energies * (atoms**2).sum(axis=0)
    if not energies.any():
        raise WorkbenchError(
            "That source is silent, so it has no sound to save. Give it components."
        )
    kept = [k for k in np.argsort(-energies)[:_MOST_ATOMS] if energies[k] > _DEAD * energies.max()]
    bin_hz = float(np.diff(factors.frequencies).min())
    bins = np.arange(round(factors.frequencies[-1] / bin_hz) + 1) * bin_hz
    atoms = np.column_stack([np.interp(bins, factors.frequencies, atoms[:, k]) for k in kept])
    sums, are_frames = atoms.sum(axis=0), set(step.members(source_id)) <= set(factors.from_frames)
    return (atoms / (sums.mean() if are_frames else sums)).astype(np.float32), bin_hz, are_frames
