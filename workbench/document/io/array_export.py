"""Exports a step's arrays: one NPZ or MAT file, or a CSV file for each table."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.checks import require_choice
from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps, portion
from workbench.document.io.array_formats import MAT_BYTES, write_csv, write_mat, write_npz
from workbench.document.io.files import folder_made, replacing, require_space
from workbench.document.step_arrays import CONTENTS, StepArrays

FORMATS = {".npz": "NumPy (NPZ)", ".mat": "MATLAB or Octave (MAT)", ".csv": "Tables (CSV)"}
MOST_CSV_VALUES = 20_000_000  # about 400 MB
_CSV_BYTES = 20  # of a value with its share of the axes, roughly
_MAIN = {"w": "W", "h": "H", "masks": "masks", "costs": "costs"}


class ArrayExport:
    """The path's suffix chooses the format. No `contents` means all that the step has.

    Several tables in CSV are named after the path: "fit.csv" gives "fit-w.csv" and so on.
    """

    def __init__(self, arrays: StepArrays, path: Path, contents: Collection[str] = ()) -> None:
        self._suffix, self._folder = path.suffix.lower(), path.parent
        require_choice("The file's suffix", self._suffix, list(FORMATS))
        for content in contents:
            require_choice("What to write", content, list(CONTENTS))
        wanted = [each for each in CONTENTS if each in (contents or arrays.available)]
        if not wanted:
            raise WorkbenchError("This step has no W, H, masks or costs.")
        self._parts: dict[str, dict[str, Any]] = {content: arrays.of(content) for content in wanted}
        self.paths = [path]
        if self._suffix == ".csv" and len(wanted) > 1:
            self.paths = [path.with_stem(f"{path.stem}-{content}") for content in wanted]
        self._counts = [part[_MAIN[content]].size for content, part in self._parts.items()]
        self.size = sum(self._counts) * (_CSV_BYTES if self._suffix == ".csv" else 4)
        most = {".csv": MOST_CSV_VALUES, ".mat": MAT_BYTES // 4}.get(self._suffix, np.inf)
        if max(self._counts) > most:
            raise WorkbenchError(
                f"That is {max(self._counts) / 1e6:,.0f} million values in one array, and the "
                f"limit for {self._suffix[1:].upper()} is {most / 1e6:,.0f} million. Use NPZ, "
                "which has none, or a shorter span, or leave out the masks."
            )

    def refuse_existing(self, remedy: str) -> None:
        for path in self.paths:
            if path.exists():
                raise WorkbenchError(f"{path} exists. Choose another name, or {remedy}.")

    def steps(self) -> Steps[list[Path]]:
        """No file appears before all are whole."""
        failure = f"Cannot write {self.paths[0]}"
        with explained(failure), folder_made(self._folder), ExitStack() as stack:
            require_space(self._folder, self.size)
            files = [stack.enter_context(replacing(path)) for path in self.paths]
            if self._suffix == ".csv":
                edges = (np.cumsum([0, *self._counts]) / sum(self._counts)).tolist()
                for n, (content, part) in enumerate(self._parts.items()):
                    yield from portion(_write_table(files[n], content, part), *edges[n : n + 2])
            else:
                arrays = {name: x for part in self._parts.values() for name, x in part.items()}
                yield from (write_npz if self._suffix == ".npz" else write_mat)(files[0], arrays)
        return self.paths


def _write_table(file: IO[bytes], content: str, part: dict[str, Any]) -> Steps[None]:
    """The first columns are the axes. No heading starts with a name, which could be a formula."""
    if content == "masks":
        return _write_masks(file, part)
    if content == "costs":
        header, places, values = ["iteration", "cost"], [part["iterations"]], part["costs"][:, None]
    else:
        pairs = zip(part["components"], part["component_sources"], strict=True)
        names = [f"component {number} ({source})" for number, source in pairs]
        if content == "h":
            header, places, values = ["time_s", *names], [part["times_s"]], part["H"].T
        elif "lags_s" in part:
            header = ["lag_s", "frequency_hz", *names]
            places = list(np.meshgrid(part["lags_s"], part["frequencies_hz"], indexing="ij"))
            values = part["W"].transpose(2, 0, 1).reshape(-1, len(names))
        else:
            header, places, values = ["frequency_hz", *names], [part["frequencies_hz"]], part["W"]
    return write_csv(file, header, [(_columns(places), values)], len(values))


def _columns(axes: list[Floats]) -> Floats:
    return np.column_stack([axis.ravel() for axis in axes])


def _write_masks(file: IO[bytes], part: dict[str, Any]) -> Steps[None]:
    """A row for each cell of the spectrogram, and a column for each source."""
    times, hertz, names = part["mask_times_s"], part["mask_frequencies_hz"], part["mask_sources"]

    def blocks() -> Iterator[tuple[Floats, Floats]]:
        done = 0
        for piece in part["masks"].pieces():
            grid = np.meshgrid(times[done : done + piece.shape[2]], hertz, indexing="ij")
            done += piece.shape[2]
            yield _columns(list(grid)), piece.T.reshape(-1, len(names))

    header = ["time_s", "frequency_hz", *(f"mask of {name}" for name in names)]
    return write_csv(file, header, blocks(), len(times) * len(hertz))
