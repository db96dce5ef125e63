"""Drawing the simulated room of the wave lessons, and editing it with the pointer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.waves.plate import CELL_METRES, Cell, Plate
from workbench.core.waves.pursuit import Located, Pursuit
from workbench.core.waves.scenes import SIDE, PlateScene
from workbench.display.figures import Axis, ColourKey, Figure, Heatmap, Markers
from workbench.lessons.controls import slider
from workbench.lessons.experiment import Drag

TOOLS = {
    "Move": ("cursor-move", "Drag a source or a microphone."),
    "Wall": ("wall", "Draw a wall."),
    "Erase": ("eraser", "Rub out a wall, or click a source or a microphone."),
    "Source": ("volume-high", "Add a source, up to four."),
    "Mic": ("microphone", "Add a microphone, up to eight."),
}
SOURCE_COLOUR, FOUND_COLOUR = 2, 3
_ADDS = {"Source": ("sources", 4), "Mic": ("microphones", 8)}  # the field and its limit
_BRUSHES = {"Wall": 1.1, "Erase": 2.6}  # radii in cells
_METRES = 0, SIDE * CELL_METRES

pursuit_for = lru_cache(2)(Pursuit)  # setting one up is slow, and moving a source needs no new one


def noise_slider() -> Any:
    stops = (0.0, 5.0, 10.0, 20.0, 30.0, np.inf)
    return slider(20.0, "SNR", "The microphones' own noise.", stops, "dB")


def edited_scene(scene: PlateScene, drag: Drag) -> PlateScene:
    """Move or erase the dragged marker, add a marker, or paint or erase walls, as the tool says."""
    start, end = (np.array(place[::-1]) / CELL_METRES - 0.5 for place in (drag.start, drag.end))
    row, column = end.round().clip(0, SIDE - 1).astype(int).tolist()
    pressed = drag.start == drag.end
    if drag.handle and (pressed or drag.tool != "Erase"):
        kind, index = drag.handle
        cells = list(getattr(scene, kind))
        moved = cells[index : index + 1] if pressed else [(row, column)]
        cells[index : index + 1] = [] if drag.tool == "Erase" else moved
        return replace(scene, **{kind: tuple(cells)})  # type: ignore[arg-type]
    if drag.tool in _ADDS:
        kind, most = _ADDS[drag.tool]
        kept = getattr(scene, kind)[: most - 1 if pressed else -1]
        return replace(scene, **{kind: (*kept, (row, column))})  # type: ignore[arg-type]
    if drag.tool in _BRUSHES:
        offsets, path = np.indices((SIDE, SIDE)).transpose(1, 2, 0) - start, end - start
        along = (offsets @ path / (path @ path + 1e-9)).clip(0, 1)
        brushed = np.linalg.norm(offsets - along[..., None] * path, axis=2) <= _BRUSHES[drag.tool]
        free = np.where(brushed, drag.tool == "Erase", scene.plate.free)
        if (free != scene.plate.free).any():
            return replace(scene, plate=Plate(free))
    return scene


def room_figure(
    title: str,
    scene: PlateScene,
    values: Floats | None = None,
    found: Sequence[Cell] = (),
    *,
    peak: float = 0,
    unit: str = "",
    main: bool = False,
) -> Figure:
    """The walls, microphones, sources and `found` cells, over a heatmap of `values`.

    With a `peak`, the values are a signed field from -peak to peak. Without, they are scores that
    are scaled to their maximum. Only the `main` figure has a legend and can be edited.
    """
    free = scene.plate.free
    if values is None:
        values, limits = np.zeros(free.shape), (0.0, 1.0)
    elif peak:
        limits = -peak, peak
    else:
        values, limits = values / (values.max() + 1e-30), (0.0, 1.0)

    def markers(
        cells: Sequence[Cell], colour: ColourKey, name: str, shape: str, handle: str
    ) -> Markers:
        rows, columns = (np.reshape(cells, (-1, 2)).T + 0.5) * CELL_METRES
        key = name * (main and bool(cells))
        return Markers(columns, rows, colour, key, shape, handle, numbered=main and bool(handle))

    return Figure(
        title,
        Axis("x (m)", _METRES),
        Axis("y (m)", _METRES),
        Heatmap(values, limits, unit, ("plain",), walls=~free),
        markers(scene.microphones, "text", "microphone", "square", "microphones"),
        markers(scene.sources, SOURCE_COLOUR, "source", "dot", "sources"),
        markers(found, FOUND_COLOUR, "found", "ring", ""),
        square=True,
        editable=main,
    )


def pursuit_maps(located: Located) -> Floats:
    """For each step of the pursuit, how much a source in each cell would lower the log residual."""
    peaks = located.scores.max(axis=(1, 2), keepdims=True)
    residuals = np.maximum(1 - (peaks.cumsum(axis=0) - peaks), 1e-3)
    return -np.log(np.maximum(1 - located.scores / residuals, 0.01))


def worst_error(scene: PlateScene, found: Sequence[Cell]) -> float:
    """The largest distance from a true source to its nearest found cell, in metres."""
    offsets = np.array(scene.sources)[:, None] - np.array(found)
    return float(np.linalg.norm(offsets, axis=2).min(axis=1).max() * CELL_METRES)


def error_text(metres: float) -> str:
    return "is exact" if metres == 0 else f"misses by {metres:.2f} m"
