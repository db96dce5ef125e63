"""Locating sources in a room of known shape with a few microphones (Nam and Gribonval 2012)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.waves.inversion import cosparse_steps, peaks, recover_signals, ridge_for
from workbench.core.waves.plate import STEP_SECONDS, Cell
from workbench.core.waves.scenes import PlateScene, noises, odd_room, random_scene
from workbench.core.waves.srp_phat import srp_phat
from workbench.display.figure_layout import BLANK, Layout, above, beside
from workbench.display.figures import (
    Axis,
    ColourKey,
    Figure,
    FigureLayer,
    Line,
    XSpan,
    vertical_line,
)
from workbench.lessons.computing import last_value, resumable
from workbench.lessons.controls import slider
from workbench.lessons.experiment import Drag, Experiment, LessonOutput, Outputs
from workbench.lessons.mixtures import snr
from workbench.lessons.room_plan import (
    FOUND_COLOUR,
    SOURCE_COLOUR,
    TOOLS,
    edited_scene,
    error_text,
    noise_slider,
    pursuit_for,
    pursuit_maps,
    room_figure,
    worst_error,
)
from workbench.methods.parameters import parameter

STEPS = 512
_SCORED_STEPS = 400  # sound emitted after this may reach no microphone before the recording ends
_MS = np.arange(STEPS) * STEP_SECONDS * 1000


@dataclass(frozen=True)
class _RoomExperiment(Experiment):
    """An experiment on a room that the user edits. A room that cannot work gives a message."""

    scene: PlateScene = random_scene(odd_room(), 2, 6, 2)  # noqa: RUF009
    snr: float = noise_slider()
    tools = TOOLS

    def dragged(self, drag: Drag) -> Self:
        return replace(self, scene=edited_scene(self.scene, drag))

    def outputs(self) -> Outputs:
        try:
            self.scene.check()
        except WorkbenchError as error:
            yield LessonOutput(self._room_only(), str(error), is_error=True)
        else:
            yield from self._outputs()

    def _room_only(self) -> Layout:
        """The room in its usual position, so that a drag can go on while the scene is invalid."""
        raise NotImplementedError

    def _outputs(self) -> Outputs:
        raise NotImplementedError


@dataclass(frozen=True)
class Locate(_RoomExperiment):
    counts: bool = parameter(
        False, "Count the sources", "Do not tell the pursuit how many there are."
    )

    def _room_only(self) -> Layout:
        return beside(room_figure("The room", self.scene, main=True), BLANK, shares=(10, 11))

    def _outputs(self) -> Outputs:
        scene, count = self.scene, len(self.scene.sources)
        room = scene.plate, scene.microphones
        signals = noises(count, STEPS)
        y = scene.recording(signals, self.snr)
        located = pursuit_for(*room, STEPS).locate(y, None if self.counts else count)
        steered = srp_phat(*room, y)
        found = {"pursuit": located.cells, "srp_phat": peaks(steered, count)}
        field = scene.plate.field(scene.sources, signals[:150])[-1]
        main = room_figure(
            "The room", scene, field, located.cells, peak=5 * float(field.std()), main=True
        )
        maps = [
            room_figure(f"Pursuit, step {n}", scene, s, peaks(s, 1))
            for n, s in enumerate(pursuit_maps(located), 1)
        ]
        maps.append(room_figure("SRP-PHAT", scene, steered, found["srp_phat"]))

        def output(convex: Figure, ending: str) -> LessonOutput:
            misses = {name: worst_error(scene, cells) for name, cells in found.items()}
            counted = f"counts {len(located.cells)} of {count} sources and " * self.counts
            finding = (
                f"The pursuit {counted}{error_text(misses['pursuit'])}. SRP-PHAT, which knows no "
                f"echoes, {error_text(misses['srp_phat'])}. The weighted convex solver {ending}."
            )
            every = [*maps, convex]
            half = -(-len(every) // 2)
            grid = above(beside(*every[:half]), beside(*every[half:], *[BLANK] * (len(every) % 2)))
            results = {"sources": scene.sources, "found": dict(found), "miss_metres": misses}
            return LessonOutput(beside(main, grid, shares=(10, 11)), finding, results)

        yield output(room_figure("Convex: setting up", scene), "is setting up")
        iteration = 0
        for strengths in cosparse_steps(*room, y, ridge_for(self.snr)):
            if strengths is None:
                yield None
                continue
            iteration, found["convex"] = iteration + 1, peaks(strengths, count)
            title = f"Convex, iteration {iteration}"
            figure = room_figure(title, scene, np.sqrt(strengths), found["convex"])
            yield output(figure, error_text(worst_error(scene, found["convex"])))


@dataclass(frozen=True, eq=False)
class _Recovered:
    y: Floats  # the microphones' signals, (steps, microphones)
    cells: list[Cell]  # where the sources were found, in the true sources' order
    signals: tuple[Floats, Floats]  # the true and the recovered, each (steps, sources)
    fields: tuple[Floats, Floats]  # likewise, each (steps, rows, columns)
    snr: dict[str, float]


@resumable
def _recovered(scene: PlateScene, snr_db: float) -> Iterator[_Recovered | None]:
    """Locate the sources, solve for their signals, and simulate the field that those make."""
    room, true = (scene.plate, scene.microphones), noises(len(scene.sources), STEPS)
    y = scene.recording(true, snr_db)
    unpaired = list(pursuit_for(*room, STEPS).locate(y, len(scene.sources)).cells)
    cells = []
    for source in scene.sources:
        cells.append(min(unpaired, key=lambda cell: np.hypot(*np.subtract(cell, source))))
        unpaired.remove(cells[-1])
    yield None
    signals = true, recover_signals(*room, y, cells, ridge_for(snr_db))
    yield None
    fields = scene.plate.field(scene.sources, true), scene.plate.field(cells, signals[1])
    pairs = {"signals": signals, "field": fields}
    decibels = {name: snr(a[:_SCORED_STEPS], b[:_SCORED_STEPS]) for name, (a, b) in pairs.items()}
    yield _Recovered(y, cells, signals, fields, decibels)


@dataclass(frozen=True)
class WholeField(_RoomExperiment):
    time: float = slider(14.0, "Time", "Watch the waves spread.", (n / 4 for n in range(209)), "ms")
    animated_control = "time"

    def _room_only(self) -> Layout:
        top = beside(room_figure("True field", self.scene, main=True), BLANK, BLANK)
        return above(top, BLANK, shares=(9, 5))

    def _outputs(self) -> Outputs:
        scene, step = self.scene, round(self.time / 1000 / STEP_SECONDS)
        found = yield from last_value(_recovered(scene, self.snr))
        (true, rebuilt), cells = found.fields, found.cells
        peak, no_sources = 3.5 * float(true[-1].std()), replace(scene, sources=())
        drive = scene.plate.analysis(true[max(step - 2, 0) : step + 1])[-1]
        bare = replace(no_sources, microphones=())
        top = beside(
            room_figure("True field", scene, true[step], peak=peak, main=True),
            room_figure("Rebuilt field", no_sources, rebuilt[step], cells, peak=peak, unit="p"),
            room_figure("z = Ω p, of the true field", bare, drive, cells, peak=0.2, unit="z"),
        )
        received = self._traces("What the microphones hear", "microphone", (found.y, "plain", ""))
        signals = zip(
            found.signals, (SOURCE_COLOUR, FOUND_COLOUR), ("true", "recovered"), strict=True
        )
        sent = self._traces("What was emitted", "source", *signals)
        sent.layers = (XSpan(_MS[_SCORED_STEPS], _MS[-1], "dim", "not yet heard"), *sent.layers)
        finding = (
            f"From {len(scene.microphones)} microphones, the pressure in all "
            f"{scene.plate.free.sum()} cells comes back at {found.snr['field']:.0f} dB SNR, and "
            f"the signals at {found.snr['signals']:.0f} dB. Ω p is zero but at the sources."
        )
        results = {"snr_db": found.snr, "driven_cells": int((np.abs(drive) > 1e-3).sum())}
        yield LessonOutput(above(top, beside(received, sent), shares=(9, 5)), finding, results)

    def _traces(self, title: str, kind: str, *sets: tuple[Floats, ColourKey, str]) -> Figure:
        """Each set is (signals, colour, name). Column n of signals is drawn around y = n + 1."""
        count, scale = sets[0][0].shape[1], 0.55 / np.abs(sets[0][0]).max()
        lines: list[FigureLayer] = [
            Line(_MS, n + 1 + scale * signals[:, n], colour, "" if n else name)
            for signals, colour, name in sets
            for n in range(count)
        ]
        numbers = {n + 1.0: str(n + 1) for n in range(count)}
        axes = Axis("time (ms)", (0, _MS[-1])), Axis(kind, (0.4, count + 0.6), ticks=numbers)
        return Figure(title, *axes, *lines, vertical_line(self.time, "text"))


EXPERIMENTS = {"locate": Locate, "field": WholeField}
