"""Rooms, positions and signals for the simulations of the wave equation."""

from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Booleans, Floats
from workbench.core.errors import WorkbenchError
from workbench.core.waves.plate import Cell, Plate

SIDE = 77
BAND = (0.01, 0.07)  # in cycles per step: no DC, which accumulates, and 10+ cells per wave
WALL_COLUMNS = slice(37, 40)
_FADE_STEPS = 50
_APART = 5


@dataclass(frozen=True)
class PlateScene:
    plate: Plate
    sources: tuple[Cell, ...]
    microphones: tuple[Cell, ...]

    def check(self) -> None:
        """Refuse a scene in which no method could find the sources."""
        rooms = self.plate.rooms
        if not self.microphones:
            raise WorkbenchError("There are no microphones, so nothing is heard. Add some.")
        if not self.sources:
            raise WorkbenchError("There is no source, so there is nothing to find. Add one.")
        for kind, cells in (("Source", self.sources), ("Microphone", self.microphones)):
            for number, cell in enumerate(cells, 1):
                if not rooms[cell]:
                    raise WorkbenchError(
                        f"{kind} {number} is inside a wall. Drag it out, or erase the wall."
                    )
        for number, cell in enumerate(self.sources, 1):
            listening = sum(rooms[other] == rooms[cell] for other in set(self.microphones))
            sounding = sum(rooms[other] == rooms[cell] for other in set(self.sources))
            if not listening:
                raise WorkbenchError(
                    f"Source {number} is sealed off from every microphone. Erase a gap in the "
                    "wall, or move a microphone in."
                )
            if listening <= sounding:
                raise WorkbenchError(
                    f"Source {number} needs at least {sounding + 1} microphones within earshot, "
                    f"one more than there are sources, and has {listening}. Add a microphone."
                )

    def recording(self, signals: Floats, snr_db: float = np.inf, seed: int = 0) -> Floats:
        """The microphones' signals (steps, microphones), with white noise of their own."""
        recorded = self.plate.record(self.sources, signals, self.microphones)
        noise = np.random.default_rng([seed, 1]).standard_normal(recorded.shape)
        return recorded + noise * np.sqrt(np.mean(recorded**2)) * 10 ** (-snr_db / 20)


def odd_room() -> Plate:
    """A square with a corner cut off, a pillar and a screen."""
    rows, columns = np.indices((SIDE, SIDE))
    corner, pillar = (rows < 20) & (columns >= 55), np.hypot(rows - 50, columns - 25) <= 8
    return Plate(~(corner | pillar | (rows >= 55) & (columns >= 50) & (columns <= 52)))


def two_rooms(door: int) -> Plate:
    """A square that a wall divides, but for its last `door` rows."""
    free = np.ones((SIDE, SIDE), bool)
    free[: SIDE - door, WALL_COLUMNS] = False
    return Plate(free)


def random_scene(
    plate: Plate, sources: int, microphones: int, seed: int, next_door: bool = False
) -> PlateScene:
    """`next_door` puts the sources left of the dividing wall and the microphones right of it."""
    rng, (rows, columns) = np.random.default_rng(seed), np.indices(plate.shape)
    vacant: Booleans = plate.free.copy()
    cells: list[Cell] = []
    for index in range(sources + microphones):
        side = columns < WALL_COLUMNS.start if index < sources else columns >= WALL_COLUMNS.stop
        free = np.argwhere(vacant & side if next_door else vacant)
        row, column = free[rng.choice(len(free))].tolist()
        vacant &= np.hypot(rows - row, columns - column) >= _APART
        cells.append((row, column))
    return PlateScene(plate, tuple(cells[:sources]), tuple(cells[sources:]))


def in_band(size: int) -> Booleans:
    """Which bins of a real transform of so many steps lie in `BAND`."""
    cycles = np.fft.rfftfreq(size)
    return (cycles >= BAND[0]) & (cycles <= BAND[1])


def noises(count: int, steps: int, seed: int = 0) -> Floats:
    """Signals (steps, count) of unit variance in `BAND`, which fade in and sound to the end."""
    spectra = np.fft.rfft(np.random.default_rng([seed, 0]).standard_normal((count, steps)))
    signals = np.fft.irfft(spectra * in_band(steps), steps)
    signals *= np.sin(np.pi / 2 * np.minimum(np.arange(steps) / _FADE_STEPS, 1)) ** 2
    return (signals / signals.std(axis=1, keepdims=True)).T
