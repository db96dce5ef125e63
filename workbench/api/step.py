"""A step for Python programs: its arrays, its routing and its hints."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.api.inputs import FilePath, parameters_from
from workbench.core.arrays import Floats
from workbench.core.checks import require_count, require_number
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_COMPONENTS
from workbench.core.steps import finish
from workbench.document import step as steps
from workbench.document.components import merge, split, with_rearranged
from workbench.document.edits.routing import regroup, send
from workbench.document.edits.sources import add_source
from workbench.document.edits.steps import (
    add_hints,
    change_step,
    is_called,
    remove_step,
    send_for_a_span,
    span_in_frames,
)
from workbench.document.fit import Fit
from workbench.document.io.array_export import ArrayExport
from workbench.document.io.files import refuse_recordings
from workbench.document.io.labels import read_hints, write_hints
from workbench.document.repair_review import repairs_of, span_of
from workbench.document.scores import best_groups, grouped_by_name
from workbench.document.step_arrays import StepArrays
from workbench.document.version import Version
from workbench.methods.factorization.grouping import automatic_owners, follow_placed
from workbench.methods.hints import Box, Mark
from workbench.methods.method import Takes
from workbench.methods.repair.pictures import State

if TYPE_CHECKING:
    from workbench.api.session import Session

Bounds = tuple[float, float]


class Step:
    """One step of a session, as it is now. Components count from 0, like the columns of `w`."""

    def __init__(self, session: "Session", step_id: int) -> None:
        self._session, self._id = session, step_id

    @property
    def _version(self) -> Version:
        if self._session._version.step(self._id) is None:
            raise WorkbenchError("This step has been removed.")
        return self._session._version

    @property
    def _step(self) -> steps.Step:
        step = self._version.step(self._id)
        if not isinstance(step, steps.Step):
            raise WorkbenchError("This step is a move. It can only be bypassed or removed.")
        return step

    @property
    def _fit(self) -> Fit:
        if (fit := self._step.fit) is None:
            raise WorkbenchError("This step has no result yet.")
        return fit

    def _change(self, **changes: Any) -> None:
        self._session._commit(change_step(self._version, self._id, **changes))

    def _array(self, name: str) -> Floats:
        arrays = self._fit.result.arrays()
        if name not in arrays:
            raise WorkbenchError(f"A step of {self._step.method.name} has no {name}.")
        return arrays[name].copy()

    def _checked(self, components: Iterable[int]) -> set[int]:
        chosen, count = set(components), self._fit.result.components
        if strangers := chosen - set(range(count)):
            raise WorkbenchError(
                f"There is no component {strangers.pop()!r}. They are 0 to {count - 1}."
            )
        return set(map(int, chosen))

    def _with_source(self, name: str) -> tuple[Version, int]:
        """The version with a source of this name, which is made if need be, and its id."""
        version = self._version
        if name in self._session.sources:
            return version, self._session._track(name).id
        known = next((s for s in version.mixer_sources(self._step) if is_called(s, name)), None)
        return (version, known.id) if known else add_source(version, name)

    @property
    def method(self) -> str:
        """Its name, or "move"."""
        step = self._version.step(self._id)
        return step.method.name if isinstance(step, steps.Step) else "move"

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self._step.parameters.values())

    @property
    def routing(self) -> list[str]:
        """For each component, the name of the source that it is sent to."""
        version = self._version
        names = dict(zip((t.id for t in version.tracks), self._session.sources, strict=True))
        sources = map(version.source, version.flow.owners.get(self._id, self._step.owners))
        return [names.get(each.id) or each.stem_name or each.name for each in sources]

    @property
    def w(self) -> Floats:
        """The dictionary: (bins, components), or (bins, components, lags) for `nmd`."""
        return self._array("w")

    @property
    def h(self) -> Floats:
        """The activations: (components, frames)."""
        return self._array("h")

    @property
    def costs(self) -> Floats:
        """The cost before the first iteration and after each."""
        return self._array("costs")

    def export_arrays(
        self,
        path: FilePath,
        only: str | Iterable[str] = (),
        *,
        span: Bounds | None = None,
        overwrite: bool = False,
    ) -> list[Path]:
        """Write "w", "h", "masks" and "costs" with their axes, as .npz, .mat or .csv."""
        frames = span_in_frames(self._version.recording, *span) if span else None
        contents = [each.lower() for each in ([only] if isinstance(only, str) else only)]
        export = ArrayExport(StepArrays(self._version, self._step, frames), Path(path), contents)
        refuse_recordings(export.paths, [self._version.recording])
        if not overwrite:
            export.refuse_existing("pass overwrite=True")
        return finish(export.steps())

    @property
    def repairs(self) -> list[Bounds]:
        """The start and end, in seconds, of each repair or removal that is not rejected."""
        if (repairs := repairs_of(self._step)) is None:
            raise WorkbenchError(f"A step of {self._step.method.name} makes no repairs.")
        standing = (i for i, state in enumerate(repairs.states) if state != State.REJECTED)
        return [span_of(self._step, index) for index in standing]

    def change(self, **settings: Any) -> None:
        """Give it other settings. Later steps follow."""
        parameters = parameters_from(self._step.method, self.settings | settings)
        self._session._commit(change_step(self._version, self._id, parameters=parameters), self._id)

    def update(self) -> None:
        """Run its outside command again, if it is out of date. Other steps follow by themselves."""
        self._session._commit(self._version, self._id)

    def bypass(self, bypassed: bool = True) -> None:
        self._change(bypassed=bool(bypassed))

    def remove(self) -> None:
        self._session._commit(remove_step(self._version, self._id))

    def send(self, components: Iterable[int], to: str, span: Bounds | None = None) -> None:
        """Send components to a source, which is made if there is none of that name."""
        chosen, (version, source) = self._checked(components), self._with_source(to)
        if span:
            frames = span_in_frames(version.recording, *span)
            self._session._commit(send_for_a_span(version, self._id, chosen, source, frames))
        else:
            self._session._commit(send(version, self._id, chosen, source))

    def group(self, sources: int, by: str = "overall") -> None:
        """Group its components anew by a cue. 0 sources gives each component its own."""
        require_count("sources", sources, 0, MAX_COMPONENTS)
        groups = automatic_owners(self._fit.result, sources, by)
        self._session._commit(regroup(self._version, self._id, groups))

    def group_best(self) -> None:
        """Group them for the best score, if the recording was mixed in the program."""
        names = finish(best_groups(self._fit))
        self._session._commit(grouped_by_name(self._version, self._id, names))

    def follow_sent(self) -> None:
        """Send every other component after the most similar one that `send` has placed."""
        self._change(owners=follow_placed(self._fit.result, self._step.owners, self._step.placed))

    def split(self, component: int) -> None:
        """Refit a component as two. The new one is the last."""
        (index,) = self._checked([component])
        self._session._commit(with_rearranged(self._version, finish(split(self._step, index))))

    def merge(self, components: Iterable[int]) -> None:
        """Refit components as one, in the place of the strongest. Later ones move up."""
        merged = finish(merge(self._step, self._checked(components)))
        self._session._commit(with_rearranged(self._version, merged))

    def shape(self, *, sharpness: float = 1.0, smoothing: float = 0.0) -> None:
        """Set the window's Sharpness, and its Smoothing in milliseconds. It needs no refit."""
        require_number("sharpness", sharpness, 0.5, 4)
        require_number("smoothing", smoothing, 0, 250)
        self._change(sharpness=float(sharpness), smoothing=float(smoothing))

    def mark(self, source: str, span: Bounds, *, silent: bool = False) -> None:
        """In these seconds only the source sounds or, if `silent`, it does not."""
        version, about = self._hinted(Takes.MARKS, source, span)
        mark = Mark(about, float(span[0]), float(span[1]), bool(silent))
        self._session._commit(add_hints(version, self._id, [mark]))

    def box(self, source: str, span: Bounds, band: Bounds) -> None:
        """These seconds and hertz of the spectrogram are mostly the source's."""
        version, about = self._hinted(Takes.PAINT, source, span)
        if not 0 <= band[0] < min(band[1], version.recording.rate / 2):
            raise WorkbenchError("The band must rise, and start from 0 Hz to half the rate.")
        top = min(band[1], version.recording.rate)
        box = Box(about, float(span[0]), float(span[1]), float(band[0]), float(top))
        self._session._commit(add_hints(version, self._id, [box]))

    def _hinted(self, kind: Takes, name: str, span: Bounds) -> tuple[Version, int]:
        """The version to add a hint to, and the id by which the hint refers to the source."""
        step = self._step
        if kind not in step.method.takes:
            raise WorkbenchError(f"{step.method.name} takes no {kind.value}.")
        if span[1] == float("inf"):
            raise WorkbenchError("Give the span's end in seconds.")
        span_in_frames(self._version.recording, *span)
        version, source = self._with_source(name)
        if not step.method.family.cleans:
            return version, source
        if source not in step.owners:
            raise WorkbenchError(f"Hints for this step name {' or '.join(self.routing)}.")
        return version, step.owners.index(source)

    def import_labels(self, path: FilePath) -> None:
        """Add the hints of a file of Audacity labels."""
        version, step = self._version, self._step
        if not step.method.takes & {Takes.MARKS, Takes.PAINT}:
            raise WorkbenchError(f"{step.method.name} takes no labels.")
        known = version.hint_sources(step)
        sources, hints = read_hints(Path(path), known, version.recording.seconds, step.method)
        self._session._commit(add_hints(version, self._id, hints, sources[len(known) :]))

    def export_labels(self, path: FilePath) -> None:
        """Write its marks and paint as Audacity labels."""
        write_hints(Path(path), self._version, self._step)
