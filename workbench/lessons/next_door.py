"""A source behind a wall, and what a wrong model of the room does (Nam and Gribonval 2012)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.waves.inversion import peaks
from workbench.core.waves.plate import COURANT, SOUND_SPEED, Cell, Plate
from workbench.core.waves.pursuit import Located
from workbench.core.waves.scenes import PlateScene, noises, random_scene, two_rooms
from workbench.core.waves.srp_phat import srp_phat
from workbench.lessons.experiment import (
    Board,
    Boards,
    Experiment,
    Touch,
    quietly,
    remembered,
    shown,
    slider,
)
from workbench.lessons.figures import BLANK, Axis, Band, Figure, Layout, Line, above, beside
from workbench.lessons.plates import (
    edited,
    evidence,
    miss,
    noise_slider,
    plan,
    pursuit_for,
    verdict,
)
from workbench.lessons.sweeps import Curves, Measuring, swept

STEPS = 1024
_CELL_CM = 5
_NARROWER = (0, 5, 10, 15, 20, 30)

_rooms = cache(two_rooms)  # the same plate each time, whose responses are remembered


def _trio(main: Figure, upper: Layout, lower: Layout) -> Layout:
    return beside(main, above(upper, lower), shares=(5, 4))


@dataclass(frozen=True)
class _NextDoor(Experiment):
    scene: PlateScene = random_scene(two_rooms(10), 1, 6, 1, next_door=True)  # noqa: RUF009
    door: int = slider(50, "Door", "The width of the gap in the wall.", range(0, 151, 25), "cm")
    snr: float = noise_slider()

    def touched(self, touch: Touch) -> Self:
        return replace(self, scene=edited(self.scene, touch))

    @property
    def model(self) -> PlateScene:
        """The room as the pursuit believes it to be."""
        return replace(self.scene, plate=_rooms(self.door // _CELL_CM))

    @property
    def truth(self) -> PlateScene:
        return self.model

    def boards(self) -> Boards:
        try:
            self.truth.check()
        except WorkbenchError as error:
            words = str(error).replace("Erase a gap in the wall", "Open the door")
            room = _trio(plan("The two rooms", self.truth, main=True), BLANK, BLANK)
            yield Board(room, words.replace(", or erase the wall", ""), problem=True)
        else:
            yield from self._boards(self.truth.recording(noises(1, STEPS), self.snr))

    def _boards(self, y: Floats) -> Boards:
        raise NotImplementedError

    def _located(self, y: Floats) -> Located:
        return pursuit_for(self.model.plate, self.model.microphones, STEPS).locate(y, 1)

    def _map(self, title: str, located: Located, main: bool = False) -> Figure:
        return plan(title, self.model, evidence(located)[0], located.cells, main=main)


@dataclass(frozen=True)
class BehindTheWall(_NextDoor):
    def _boards(self, y: Floats) -> Boards:
        scene, located = self.truth, self._located(y)
        steered = srp_phat(scene.plate, scene.microphones, y)
        field = scene.plate.field(scene.sources, noises(1, STEPS)[:220])[-1]
        misses = {"pursuit": miss(scene, located.cells), "srp_phat": miss(scene, peaks(steered, 1))}
        layout = _trio(
            plan(
                "The two rooms", scene, field, located.cells, peak=4 * float(field.std()), main=True
            ),
            self._map("Pursuit", located),
            plan("SRP-PHAT", scene, steered, peaks(steered, 1)),
        )
        words = f"The pursuit {verdict(misses['pursuit'])}. SRP-PHAT {verdict(misses['srp_phat'])}."
        yield Board(layout, words, {"miss_metres": misses})


@dataclass(frozen=True)
class WrongSpeed(_NextDoor):
    error: float = slider(
        3.0,
        "Assumed speed too high by",
        "Air 6 °C colder is 1 % slower.",
        (n / 2 for n in range(11)),
        "%",
    )

    @property
    def truth(self) -> PlateScene:
        slower = Plate(self.model.plate.free, COURANT / (1 + self.error / 100))
        return replace(self.scene, plate=slower)

    def _boards(self, y: Floats) -> Boards:
        pursuit, assumed = (
            pursuit_for(self.model.plate, self.model.microphones, STEPS),
            self._located(y),
        )
        trials = yield from quietly(pursuit.search_speed(y, 1))
        best, true = (
            min(trials, key=lambda speed: trials[speed].residual),
            SOUND_SPEED / (1 + self.error / 100),
        )
        misses = {
            "assumed": miss(self.scene, assumed.cells),
            "searched": miss(self.scene, trials[best].cells),
        }
        curve = Figure(
            "What is left unexplained",
            Axis("trial speed (m/s)"),
            Axis("share of the energy", log=True),
            Band(true, true, 2, "true"),
            Band(SOUND_SPEED, SOUND_SPEED, "dim", "assumed"),
            Line(
                [SOUND_SPEED * speed for speed in trials],
                [t.residual for t in trials.values()],
                0,
                style="dotted",
            ),
        )
        layout = _trio(
            self._map("At the assumed speed", assumed, True),
            self._map("At the best speed", trials[best]),
            curve,
        )
        words = (
            f"At {SOUND_SPEED:.0f} m/s the pursuit {verdict(misses['assumed'])}. The search finds "
            f"{SOUND_SPEED * best:.1f} m/s for a true {true:.1f}, and then it "
            f"{verdict(misses['searched'])}."
        )
        yield Board(
            layout, words, {"miss_metres": misses, "speed": SOUND_SPEED * best, "true_speed": true}
        )


@remembered
def _by_narrowing(door: int, microphones: tuple[Cell, ...], snr: float) -> Iterator[Curves | None]:
    def measure(narrower: int, trial: int) -> Measuring:
        plate = _rooms((door - narrower) // _CELL_CM)
        scene = replace(random_scene(plate, 1, 0, trial, next_door=True), microphones=microphones)
        y = scene.recording(noises(1, STEPS, trial), snr, trial)
        yield None
        found = pursuit_for(_rooms(door // _CELL_CM), microphones, STEPS).locate(y, 1)
        return [100 * (miss(scene, found.cells) <= metres) for metres in (0, 0.075)]

    return swept([n for n in _NARROWER if n < door] or [0], ["exact", "within a cell"], measure, 20)


@dataclass(frozen=True)
class WrongShape(_NextDoor):
    narrower: int = slider(20, "True door narrower by", "How wrong the plan is.", _NARROWER, "cm")

    @property
    def truth(self) -> PlateScene:
        return replace(self.scene, plate=_rooms(max(self.door - self.narrower, 0) // _CELL_CM))

    def _boards(self, y: Floats) -> Boards:
        located = self._located(y)
        metres, maps = (
            miss(self.scene, located.cells),
            self._map("Pursuit, on the wrong plan", located),
        )
        room = plan("The true rooms", self.truth, None, located.cells, main=True)
        words = f"The pursuit {verdict(metres)} and leaves {located.residual:.0%} unexplained."

        def board(curves: Curves) -> Board:
            axes = Axis("door narrower by (cm)", (-1, 31)), Axis("sources found (%)", (-3, 103))
            marked = Band(self.narrower, self.narrower)
            chart = Figure(f"{curves.trials} random sources", *axes, marked, *curves.lines())
            return Board(_trio(room, maps, chart), words, {"miss_metres": metres, **curves.results})

        return shown(_by_narrowing(self.door, self.scene.microphones, self.snr), board)


EXPERIMENTS = {"behind": BehindTheWall, "speed": WrongSpeed, "shape": WrongShape}
