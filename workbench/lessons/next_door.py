"""A source behind a wall, and what a wrong model of the room does (Nam and Gribonval 2012)."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.waves.inversion import peaks
from workbench.core.waves.plate import COURANT, SOUND_SPEED, Cell, Plate
from workbench.core.waves.pursuit import Located, Pursuit
from workbench.core.waves.scenes import PlateScene, noises, random_scene, two_rooms
from workbench.core.waves.srp_phat import srp_phat
from workbench.display.figure_layout import BLANK, Layout, above, beside
from workbench.display.figures import Axis, Figure, Line, vertical_line
from workbench.lessons.computing import resumable, without_output
from workbench.lessons.controls import slider
from workbench.lessons.experiment import Drag, Experiment, LessonOutput, Outputs, outputs_of
from workbench.lessons.room_plan import (
    edited_scene,
    error_text,
    noise_slider,
    pursuit_for,
    pursuit_maps,
    room_figure,
    worst_error,
)
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, sweep

STEPS = 1024
_CELL_CM = 5
_SPEED_ERRORS = [n / 2 for n in range(11)]
_NARROWER = (0, 5, 10, 15, 20, 30)

_rooms = cache(two_rooms)  # returns the same Plate each time, so its impulse responses are reused


def _layout(main: Figure, upper: Layout, lower: Layout) -> Layout:
    return beside(main, above(upper, lower), shares=(5, 4))


@dataclass(frozen=True)
class _NextDoor(Experiment):
    """Two rooms joined by a door. The sound is simulated in `truth` and located in `model`."""

    scene: PlateScene = random_scene(two_rooms(10), 1, 6, 1, next_door=True)  # noqa: RUF009
    door: int = slider(50, "Door", "The width of the gap in the wall.", range(0, 151, 25), "cm")
    snr: float = noise_slider()

    def dragged(self, drag: Drag) -> Self:
        return replace(self, scene=edited_scene(self.scene, drag))

    @property
    def model(self) -> PlateScene:
        """The rooms as the pursuit assumes them to be."""
        return replace(self.scene, plate=_rooms(self.door // _CELL_CM))

    @property
    def truth(self) -> PlateScene:
        return self.model

    def outputs(self) -> Outputs:
        try:
            self.truth.check()
        except WorkbenchError as error:
            finding = str(error).replace("Erase a gap in the wall", "Open the door")
            room = _layout(room_figure("The two rooms", self.truth, main=True), BLANK, BLANK)
            yield LessonOutput(room, finding.replace(", or erase the wall", ""), is_error=True)
        else:
            yield from self._outputs(self.truth.recording(noises(1, STEPS), self.snr))

    def _outputs(self, y: Floats) -> Outputs:
        """`y` is the microphones' recording, (steps, microphones)."""
        raise NotImplementedError

    @property
    def _pursuit(self) -> Pursuit:
        return pursuit_for(self.model.plate, self.model.microphones, STEPS)

    def _map(self, title: str, located: Located, main: bool = False) -> Figure:
        return room_figure(title, self.model, pursuit_maps(located)[0], located.cells, main=main)


@dataclass(frozen=True)
class BehindTheWall(_NextDoor):
    def _outputs(self, y: Floats) -> Outputs:
        scene, located = self.truth, self._pursuit.locate(y, 1)
        steered = srp_phat(scene.plate, scene.microphones, y)
        field = scene.plate.field(scene.sources, noises(1, STEPS)[:220])[-1]
        strongest, peak = peaks(steered, 1), 4 * float(field.std())
        ours, theirs = worst_error(scene, located.cells), worst_error(scene, strongest)
        layout = _layout(
            room_figure("The two rooms", scene, field, located.cells, peak=peak, main=True),
            self._map("Pursuit", located),
            room_figure("SRP-PHAT", scene, steered, strongest),
        )
        finding = f"The pursuit {error_text(ours)}. SRP-PHAT {error_text(theirs)}."
        yield LessonOutput(layout, finding, {"miss_metres": {"pursuit": ours, "srp_phat": theirs}})


@dataclass(frozen=True)
class WrongSpeed(_NextDoor):
    error: float = slider(
        3.0, "Assumed speed too high by", "Air 6 °C colder is 1 % slower.", _SPEED_ERRORS, "%"
    )

    @property
    def truth(self) -> PlateScene:
        slower = Plate(self.model.plate.free, COURANT / (1 + self.error / 100))
        return replace(self.scene, plate=slower)

    def _outputs(self, y: Floats) -> Outputs:
        assumed = self._pursuit.locate(y, 1)
        trials = yield from without_output(self._pursuit.search_speed(y, 1))
        residuals = {SOUND_SPEED * ratio: trial.residual for ratio, trial in trials.items()}
        speed, best = min(zip(residuals, trials.values(), strict=True), key=lambda t: t[1].residual)
        true = SOUND_SPEED / (1 + self.error / 100)
        before, after = (worst_error(self.scene, each.cells) for each in (assumed, best))
        curve = Figure(
            "What is left unexplained",
            Axis("trial speed (m/s)"),
            Axis("share of the energy", log=True),
            vertical_line(true, 2, "true"),
            vertical_line(SOUND_SPEED, "dim", "assumed"),
            Line(list(residuals), list(residuals.values()), 0, style="marked"),
        )
        maps = (
            self._map("At the assumed speed", assumed, True),
            self._map("At the best speed", best),
        )
        finding = (
            f"At {SOUND_SPEED:.0f} m/s the pursuit {error_text(before)}. The search finds "
            f"{speed:.1f} m/s for a true {true:.1f}, and then it {error_text(after)}."
        )
        misses = {"assumed": before, "searched": after}
        results = {"miss_metres": misses, "speed": speed, "true_speed": true}
        yield LessonOutput(_layout(*maps, curve), finding, results)


@resumable
def _by_narrowing(door: int, microphones: tuple[Cell, ...], snr: float) -> Sweep:
    """How often a random source is found when the door is narrower than the pursuit assumes."""

    def measure(narrower: int, trial: int) -> Measurement:
        plate = _rooms((door - narrower) // _CELL_CM)
        scene = replace(random_scene(plate, 1, 0, trial, next_door=True), microphones=microphones)
        y = scene.recording(noises(1, STEPS, trial), snr, trial)
        yield None
        found = pursuit_for(_rooms(door // _CELL_CM), microphones, STEPS).locate(y, 1)
        return [100 * (worst_error(scene, found.cells) <= metres) for metres in (0, 0.075)]

    return sweep([n for n in _NARROWER if n < door] or [0], ["exact", "within a cell"], measure, 20)


@dataclass(frozen=True)
class WrongShape(_NextDoor):
    narrower: int = slider(20, "True door narrower by", "How wrong the plan is.", _NARROWER, "cm")

    @property
    def truth(self) -> PlateScene:
        return replace(self.scene, plate=_rooms(max(self.door - self.narrower, 0) // _CELL_CM))

    def _outputs(self, y: Floats) -> Outputs:
        located = self._pursuit.locate(y, 1)
        metres = worst_error(self.scene, located.cells)
        maps = self._map("Pursuit, on the wrong plan", located)
        room = room_figure("The true rooms", self.truth, None, located.cells, main=True)
        finding = f"The pursuit {error_text(metres)} and leaves {located.residual:.0%} unexplained."

        def output(curves: SweepCurves) -> LessonOutput:
            axes = Axis("door narrower by (cm)", (-1, 31)), Axis("sources found (%)", (-3, 103))
            marked = vertical_line(self.narrower)
            chart = Figure(f"{curves.trials} random sources", *axes, marked, *curves.lines())
            results = {"miss_metres": metres, **curves.results}
            return LessonOutput(_layout(room, maps, chart), finding, results)

        return outputs_of(_by_narrowing(self.door, self.scene.microphones, self.snr), output)


EXPERIMENTS = {"behind": BehindTheWall, "speed": WrongSpeed, "shape": WrongShape}
