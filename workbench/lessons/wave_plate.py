"""Sources in a room of known shape, from a few microphones (Nam and Gribonval 2012)."""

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
from workbench.lessons.experiment import Board, Boards, Experiment, Touch, final, remembered, slider
from workbench.lessons.figures import (
    BLANK,
    Axis,
    Band,
    Colour,
    Figure,
    Layer,
    Layout,
    Line,
    above,
    beside,
)
from workbench.lessons.mixtures import snr
from workbench.lessons.plates import (
    FOUND,
    SOURCE,
    TOOLS,
    edited,
    evidence,
    miss,
    noise_slider,
    plan,
    pursuit_for,
    verdict,
)
from workbench.methods.parameters import parameter

STEPS = 512
HEARD_STEPS = 400  # what is emitted later may not reach a microphone in time
_MS = np.arange(STEPS) * STEP_SECONDS * 1000


@dataclass(frozen=True)
class _OnThePlate(Experiment):
    scene: PlateScene = random_scene(odd_room(), 2, 6, 2)  # noqa: RUF009
    snr: float = noise_slider()
    tools = TOOLS

    def touched(self, touch: Touch) -> Self:
        return replace(self, scene=edited(self.scene, touch))

    def boards(self) -> Boards:
        try:
            self.scene.check()
        except WorkbenchError as error:
            yield Board(self._empty(), str(error), problem=True)
        else:
            yield from self._boards()

    def _empty(self) -> Layout:
        """The room alone, where it always stands, so that the pointer can go on working on it."""
        raise NotImplementedError

    def _boards(self) -> Boards:
        raise NotImplementedError


@dataclass(frozen=True)
class Locate(_OnThePlate):
    counts: bool = parameter(
        False, "Count the sources", "Do not tell the pursuit how many there are."
    )

    def _empty(self) -> Layout:
        return beside(plan("The room", self.scene, main=True), BLANK, shares=(10, 11))

    def _boards(self) -> Boards:
        scene, count = self.scene, len(self.scene.sources)
        room = scene.plate, scene.microphones
        signals = noises(count, STEPS)
        y = scene.recording(signals, self.snr)
        located = pursuit_for(*room, STEPS).locate(y, None if self.counts else count)
        steered = srp_phat(*room, y)
        found = {"pursuit": located.cells, "srp_phat": peaks(steered, count)}
        field = scene.plate.field(scene.sources, signals[:150])[-1]
        main = plan("The room", scene, field, located.cells, peak=5 * float(field.std()), main=True)
        maps = [
            plan(f"Pursuit, step {n}", scene, s, peaks(s, 1))
            for n, s in enumerate(evidence(located), 1)
        ]
        maps.append(plan("SRP-PHAT", scene, steered, found["srp_phat"]))

        def board(convex: Figure, ending: str) -> Board:
            misses = {name: miss(scene, cells) for name, cells in found.items()}
            counted = f"counts {len(located.cells)} of {count} sources and " * self.counts
            words = (
                f"The pursuit {counted}{verdict(misses['pursuit'])}. SRP-PHAT, which knows no "
                f"echoes, {verdict(misses['srp_phat'])}. The weighted convex solver {ending}."
            )
            every = [*maps, convex]
            half = -(-len(every) // 2)
            grid = above(beside(*every[:half]), beside(*every[half:], *[BLANK] * (len(every) % 2)))
            results = {"sources": scene.sources, "found": dict(found), "miss_metres": misses}
            return Board(beside(main, grid, shares=(10, 11)), words, results)

        yield board(plan("Convex: setting up", scene), "is setting up")
        iteration = 0
        for strengths in cosparse_steps(*room, y, ridge_for(self.snr)):
            if strengths is None:
                yield None
                continue
            iteration, found["convex"] = iteration + 1, peaks(strengths, count)
            figure = plan(
                f"Convex, iteration {iteration}", scene, np.sqrt(strengths), found["convex"]
            )
            yield board(figure, verdict(miss(scene, found["convex"])))


@dataclass(frozen=True, eq=False)
class _Rebuilt:
    y: Floats
    cells: tuple[Cell, ...]
    signals: tuple[Floats, Floats]  # the true and the recovered
    fields: tuple[Floats, Floats]
    peak: float
    snr: dict[str, float]


@remembered
def _rebuilt(scene: PlateScene, snr_db: float) -> Iterator[_Rebuilt | None]:
    room, signals = (scene.plate, scene.microphones), noises(len(scene.sources), STEPS)
    y = scene.recording(signals, snr_db)
    unpaired = list(pursuit_for(*room, STEPS).locate(y, len(scene.sources)).cells)
    cells = []
    for source in scene.sources:
        cells.append(min(unpaired, key=lambda cell: np.hypot(*np.subtract(cell, source))))
        unpaired.remove(cells[-1])
    yield None
    pairs = {"signals": (signals, recover_signals(*room, y, cells, ridge_for(snr_db)))}
    yield None
    true, rebuilt = (
        scene.plate.field(*each)
        for each in zip((scene.sources, cells), pairs["signals"], strict=True)
    )
    pairs["field"] = true, rebuilt
    decibels = {name: snr(a[:HEARD_STEPS], b[:HEARD_STEPS]) for name, (a, b) in pairs.items()}
    yield _Rebuilt(
        y, tuple(cells), pairs["signals"], pairs["field"], 3.5 * float(true[-1].std()), decibels
    )


@dataclass(frozen=True)
class Field(_OnThePlate):
    time: float = slider(14.0, "Time", "Watch the waves spread.", (n / 4 for n in range(209)), "ms")
    plays = "time"

    def _empty(self) -> Layout:
        top = beside(plan("True field", self.scene, main=True), BLANK, BLANK)
        return above(top, BLANK, shares=(9, 5))

    def _boards(self) -> Boards:
        scene, step = self.scene, round(self.time / 1000 / STEP_SECONDS)
        rebuilt = yield from final(_rebuilt(scene, self.snr))
        true, copy = rebuilt.fields
        drive = scene.plate.analysis(true[max(step - 2, 0) : step + 1])[-1]
        bare = replace(scene, sources=(), microphones=())
        top = beside(
            plan("True field", scene, true[step], peak=rebuilt.peak, main=True),
            plan(
                "Rebuilt field",
                replace(scene, sources=()),
                copy[step],
                rebuilt.cells,
                peak=rebuilt.peak,
                unit="p",
            ),
            plan("z = Ω p, of the true field", bare, drive, rebuilt.cells, peak=0.2, unit="z"),
        )
        heard = self._traces("What the microphones hear", "microphone", (rebuilt.y, "plain", ""))
        sent = self._traces(
            "What was emitted",
            "source",
            (rebuilt.signals[0], SOURCE, "true"),
            (rebuilt.signals[1], FOUND, "recovered"),
        )
        unheard = Band(_MS[HEARD_STEPS], _MS[-1], "dim", "not yet heard")
        sent.layers = (unheard, *sent.layers)
        words = (
            f"From {len(scene.microphones)} microphones, the pressure in all "
            f"{scene.plate.free.sum()} cells comes back at {rebuilt.snr['field']:.0f} dB SNR, and "
            f"the signals at {rebuilt.snr['signals']:.0f} dB. Ω p is zero but at the sources."
        )
        results = {"snr_db": rebuilt.snr, "driven_cells": int((np.abs(drive) > 1e-3).sum())}
        yield Board(above(top, beside(heard, sent), shares=(9, 5)), words, results)

    def _traces(self, title: str, kind: str, *sets: tuple[Floats, Colour, str]) -> Figure:
        count, scale = sets[0][0].shape[1], 0.55 / np.abs(sets[0][0]).max()
        lines: list[Layer] = [
            Line(_MS, n + 1 + scale * signals[:, n], colour, "" if n else name)
            for signals, colour, name in sets
            for n in range(count)
        ]
        axes = Axis("time (ms)", (0, _MS[-1])), Axis(kind, (0.4, count + 0.6), whole=True)
        return Figure(title, *axes, *lines, Band(self.time, self.time, "text"))


EXPERIMENTS = {"locate": Locate, "field": Field}
