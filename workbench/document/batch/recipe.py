"""What is done to each file of a batch, and taking that from a session's version."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.document.batch.template import made_sources, require_made, template_of
from workbench.document.export_settings import ExportSettings
from workbench.document.fitting import Updating, update
from workbench.document.io.export_format import origin_of
from workbench.document.io.export_names import NAME, stem_names
from workbench.document.outside.commands import saved_commands, saved_name
from workbench.document.plug_ins.methods import code_digest
from workbench.document.recording import Recording
from workbench.document.source import ROOT
from workbench.document.state import SessionState
from workbench.document.stem import Stem, recording_of
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.methods.hints import Exemplar, hints_of
from workbench.methods.method import Method
from workbench.methods.parameters import Parameters


@dataclass(frozen=True)
class Recipe:
    apply: Callable[[Recording], Updating]
    fingerprint: Callable[[], Any]  # all that the result depends on, in a form that JSON takes
    inputs: tuple[Path, ...]  # files that it reads, which are never overwritten
    settings: tuple[Parameters, ...]  # of each step
    stem_names: tuple[str, ...]  # those that it is expected to make, at the least
    longest: float = math.inf  # the seconds that it fits at most
    titles: tuple[str, ...] = ()  # of the steps that it replays
    track: int | None = None  # the sound track to read, if not each file's default
    export: ExportSettings | None = None  # which each file's session then remembers
    notices: tuple[str, ...] = ()  # on what it leaves out


def recipe_of(
    version: Version,
    export: ExportSettings | None = None,
    changes: Mapping[str, Any] | None = None,
) -> Recipe:
    """It replays the steps' settings, solo takes and learned sounds, on the same sound track.

    With a session's `export` settings it replays those, and the sources' names and faders, which
    decide what is written. `changes` are other values for some of the settings.
    """
    settings = replace(_for_many_files(export or ExportSettings()), **(changes or {}))
    settings = settings.resolved(version)
    keeps_mixer = export is not None or not settings.writes_all_stems
    template = template_of(version, keeps_mixer, also=list(map(int, settings.without)))
    steps = [step for step in template.steps if isinstance(step, Step)]
    left_out = [step for step in version.steps if not (step.bypassed or template.step(step.id))]
    if left_out and not steps:
        raise WorkbenchError(
            "This version has no step that a recipe can replay: moves, and repairs of marked "
            "places, belong to one recording."
        )
    made = made_sources(template)
    for chosen in settings.only:
        require_made(int(chosen), made, version)
    for take in (signal for step in steps for hint in step.hints for signal in hint.signals):
        if isinstance(take, Recording | Stem):
            recording_of(take).require_audio()
    for step in steps:
        outside_code(step.method, step.parameters)  # which refuses if a plug-in is missing
    names = zip(version.tracks, stem_names(version.tracks), strict=True)
    file = origin_of(version.recording).file
    return Recipe(
        partial(_replay, template, version),
        partial(_fingerprint, template),
        tuple(r.file.path for r in SessionState((template,)).all_recordings() if r.file),
        tuple(step.parameters for step in steps),
        tuple(name for track, name in names if track.id in {ROOT, *made} and name != "rest"),
        titles=tuple(step.title for step in steps),
        track=file.chosen_track if file else None,
        export=settings if export or changes else None,
        notices=(f"The recipe leaves out {len(left_out)} step(s) that belong to one recording.",)
        * bool(left_out),
    )


def _for_many_files(settings: ExportSettings) -> ExportSettings:
    """A pattern that was meant for one recording goes into each file's own folder.

    Automatic sources are numbered, since their names in the window differ from file to file.
    """
    settings = replace(settings, shown_names=False)
    if settings.pattern and NAME not in settings.pattern:
        return replace(settings, pattern=f"{NAME}/{settings.pattern.removeprefix('./')}")
    return settings


def _replay(template: Version, original: Version, recording: Recording) -> Updating:
    for step in template.steps:
        if step.channels and max(step.channels) >= recording.channels:
            raise WorkbenchError(
                f"The recipe works on channel {max(step.channels) + 1}, and this file has "
                f"{recording.channels}."
            )
    asked = [step.id for step in template.steps]  # to start a recipe is to ask for its commands
    version = yield from update(Version(recording, template.steps, template.sources), asked)
    for step in version.steps:
        if step.id not in version.flow.inputs:
            raise WorkbenchError(
                f"The recipe works on “{original.source(step.source).name}”, and in this file the "
                "earlier steps leave no such source."
            )
    return version


def outside_code(method: Method[Any], parameters: Parameters) -> list[Any]:
    """For a fingerprint: what stands for a plug-in's code or an outside command. Else nothing."""
    if method.is_outside:
        name = saved_name(parameters.values().get("command", method.name))
        return [saved_commands()[name]] if name else []
    return [code_digest(method)] if method.plug_in else []


def _fingerprint(template: Version) -> list[Any]:
    steps = [
        [
            *(step.method.name, step.parameters.values(), step.sharpness, step.smoothing),
            *(step.source, step.channels),
            [(hint.source, hint.digest()) for hint in hints_of(step.hints, Exemplar)],
            *outside_code(step.method, step.parameters),
        ]
        for step in template.steps
        if isinstance(step, Step)
    ]
    mixer = [[s.id, s.name, s.stem_name, s.gain_db, s.muted, s.solo] for s in template.sources]
    return [steps, mixer]
