"""Everything that a session holds, as one immutable value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from workbench.core.steps import Steps
from workbench.document.export_settings import ExportSettings
from workbench.document.fit import Components, Fit
from workbench.document.lineup import SavedLineup
from workbench.document.recording import Recording, new_id
from workbench.document.stem import Stem, recording_of, renderers_of
from workbench.document.step import Step
from workbench.document.version import Version


@dataclass(frozen=True)
class SessionState:
    """Versions of one recording are its alternatives."""

    versions: tuple[Version, ...] = ()
    current: int | None = None  # the id of the version on show
    export: ExportSettings | None = None  # as last used
    lineup: SavedLineup | None = None

    def version(self, version_id: int | None) -> Version | None:
        return next((version for version in self.versions if version.id == version_id), None)

    @property
    def shown(self) -> Version | None:
        return self.version(self.current)

    @property
    def recordings(self) -> list[Recording]:
        return list(dict.fromkeys(version.recording for version in self.versions))

    def alternatives(self, recording: Recording) -> list[Version]:
        return [version for version in self.versions if version.recording is recording]

    def adding(self, version: Version) -> Self:
        return replace(self, versions=(*self.versions, version), current=version.id)

    def adding_alternative(self, version: Version) -> Self:
        """With a copy of the version, which shares its results, on show."""
        return self.adding(replace(version, id=new_id(), name="", notes=""))

    def replacing(self, version: Version) -> Self:
        versions = tuple(version if old.id == version.id else old for old in self.versions)
        return replace(self, versions=versions)

    def removing(self, version_id: int) -> Self:
        index = [version.id for version in self.versions].index(version_id)
        versions = self.versions[:index] + self.versions[index + 1 :]
        neighbour = versions[max(index - 1, 0)].id if versions else None
        return replace(
            self,
            versions=versions,
            current=neighbour if self.current == version_id else self.current,
        )

    @property
    def _held_versions(self) -> list[Version]:
        return [*self.versions, *(self.lineup.versions if self.lineup else ())]

    def fits(self) -> list[Fit]:
        """Those of the steps, and the earlier ones on whose sound they were fitted."""
        steps = (step for version in self._held_versions for step in version.steps)
        own = [step.fit for step in steps if isinstance(step, Step) and step.fit]
        earlier = renderers_of(fit.basis.input for fit in own)
        return list(dict.fromkeys([*(r.fit for r in earlier if isinstance(r, Components)), *own]))

    def completion(self) -> Steps[None]:
        """Compute what its results have left until it is needed."""
        for fit in self.fits():
            yield from fit.result.completion()

    def all_recordings(self) -> Iterator[Recording]:
        """Also those that mixtures, hints and the line-up hold."""
        hints = [hint for fit in self.fits() for hint in fit.basis.hints]
        for version in self._held_versions:
            hints += [hint for _, hint in version.pending]
            hints += [h for step in version.steps if isinstance(step, Step) for h in step.hints]
        examples = (signal for hint in hints for signal in hint.signals)
        held = [recording_of(each) for each in examples if isinstance(each, Recording | Stem)]
        held += self.lineup.recordings if self.lineup else ()
        for recording in dict.fromkeys([*self.recordings, *held]):
            yield recording
            yield from recording.ingredients()

    def missing_recordings(self) -> list[Recording]:
        return [r for r in dict.fromkeys(self.all_recordings()) if r.file and r.file.is_missing]
