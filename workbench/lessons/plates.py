"""The simulated room as lessons show it, and as the pointer changes it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.waves.plate import CELL_METRES, Cell, Plate
from workbench.core.waves.pursuit import Located, Pursuit
from workbench.core.waves.scenes import SIDE, PlateScene
from workbench.lessons.experiment import Touch, slider
from workbench.lessons.figures import Axis, Colour, Figure, Image, Points

TOOLS = {
    "Move": ("cursor-move", "Drag a source or a microphone."),
    "Wall": ("wall", "Draw a wall."),
    "Erase": ("eraser", "Rub out a wall, or click a source or a microphone."),
    "Source": ("volume-high", "Add a source, up to four."),
    "Mic": ("microphone", "Add a microphone, up to eight."),
}
SOURCE, FOUND = 2, 3  # colours
_ADDS = {"Source": ("sources", 4), "Mic": ("microphones", 8)}
_BRUSHES = {"Wall": 1.1, "Erase": 2.6}  # radii in cells
_METRES = 0, SIDE * CELL_METRES

pursuit_for = lru_cache(2)(Pursuit)


def noise_slider() -> Any:
    stops = (0.0, 5.0, 10.0, 20.0, 30.0, np.inf)
    return slider(20.0, "SNR", "The microphones' own noise.", stops, "dB")


def edited(scene: PlateScene, touch: Touch) -> PlateScene:
    start, end = (np.array(place[::-1]) / CELL_METRES - 0.5 for place in (touch.start, touch.end))
    row, column = end.round().clip(0, SIDE - 1).astype(int).tolist()
    pressed = touch.start == touch.end
    if touch.held and (pressed or touch.tool != "Erase"):
        kind, index = touch.held
        cells = list(getattr(scene, kind))
        moved = cells[index : index + 1] if pressed else [(row, column)]
        cells[index : index + 1] = [] if touch.tool == "Erase" else moved
        return replace(scene, **{kind: tuple(cells)})  # type: ignore[arg-type]
    if touch.tool in _ADDS:
        kind, most = _ADDS[touch.tool]
        kept = getattr(scene, kind)[: most - 1 if pressed else -1]
        return replace(scene, **{kind: (*kept, (row, column))})  # type: ignore[arg-type]
    if touch.tool in _BRUSHES:
        offsets, path = np.indices((SIDE, SIDE)).transpose(1, 2, 0) - start, end - start
        along = (offsets @ path / (path @ path + 1e-9)).clip(0, 1)
        brushed = np.linalg.norm(offsets - along[..., None] * path, axis=2) <= _BRUSHES[touch.tool]
        free = np.where(brushed, touch.tool == "Erase", scene.plate.free)
        if (free != scene.plate.free).any():
            return replace(scene, plate=Plate(free))
    return scene


def plan(
    title: str,
    scene: PlateScene,
    values: Floats | None = None,
    found: Sequence[Cell] = (),
    *,
    peak: float = 0,
    unit: str = "",
    main: bool = False,
) -> Figure:
    """The room over a map, or with a `peak` over a field. The `main` figure has the legend."""
    free = scene.plate.free
    if values is None:
        values, limits = np.zeros(free.shape), (0.0, 1.0)
    elif peak:
        limits = -peak, peak
    else:
        values, limits = values / (values.max() + 1e-30), (0.0, 1.0)

    def points(cells: Sequence[Cell], colour: Colour, name: str, shape: str, handle: str) -> Points:
        rows, columns = (np.reshape(cells, (-1, 2)).T + 0.5) * CELL_METRES
        key = name * (main and bool(cells))
        return Points(columns, rows, colour, key, shape, handle, numbered=main and bool(handle))

    return Figure(
        title,
        Axis("x (m)", _METRES),
        Axis("y (m)", _METRES),
        Image(values, limits, unit, ("plain",), walls=~free),
        points(scene.microphones, "text", "microphone", "square", "microphones"),
        points(scene.sources, SOURCE, "source", "dot", "sources"),
        points(found, FOUND, "found", "ring", ""),
        square=True,
        drawable=main,
    )


def evidence(located: Located) -> Floats:
    """A map for each step of the pursuit: by how much a source there would lower what is left."""
    peaks = located.scores.max(axis=(1, 2), keepdims=True)
    left = np.maximum(1 - (peaks.cumsum(axis=0) - peaks), 1e-3)
    return -np.log(np.maximum(1 - located.scores / left, 0.01))


def miss(scene: PlateScene, found: Sequence[Cell]) -> float:
    """From the worst-served source to the nearest place found, in metres."""
    offsets = np.array(scene.sources)[:, None] - np.array(found)
    return float(np.linalg.norm(offsets, axis=2).min(axis=1).max() * CELL_METRES)


def verdict(metres: float) -> str:
    return "is exact" if metres == 0 else f"misses by {metres:.2f} m"
