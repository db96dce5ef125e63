"""The labels, examples, sounds and noise of `workbench run`, read once for all its files."""

import argparse
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.steps import Steps
from workbench.document.batch.recipe import Recipe, outside_code
from workbench.document.edits.steps import Request, span_in_frames
from workbench.document.fitting import Updating, apply
from workbench.document.io.labels import NOISE, hints_from, read_labels
from workbench.document.io.opening import open_recording
from workbench.document.io.sounds import load_sound
from workbench.document.recording import Recording
from workbench.document.source_assigner import SourceAssigner
from workbench.document.version import Version
from workbench.methods.hints import Example, Hint, Mark, Reference
from workbench.methods.method import Method, Takes
from workbench.methods.parameters import Parameters
from workbench.methods.repair.family import REMOVED


class Inputs:
    """Making one checks all that can be checked without the audio to be separated.

    `finish` runs a job that has a title, and `report` gets the notices.
    """

    def __init__(
        self,
        method: Method[Any],
        options: argparse.Namespace,
        finish: Callable[[str, Steps[Any]], Any],
        report: Callable[[Iterable[str]], object],
    ) -> None:
        self._finish, self._report = finish, report
        self._method, self._spans = method, options.noise_span
        self.paths = (*options.hints, *options.example, *options.noise, *options.stem)
        self.paths += (*options.reference,)
        self._assigner = assigner = SourceAssigner(method)
        self._labels = [(path, read_labels(path)) for path in options.hints]
        # Of everything that the result depends on, in a form that JSON takes.
        self._fingerprint: list[Any] = [self._spans]
        for start, stop in self._spans:
            if not 0 <= start < stop:
                raise WorkbenchError(
                    f"--noise-span must rise from 0 or later, not {start:g} {stop:g}."
                )
        for path, labels in self._labels:
            assigner.sources, _ = hints_from(labels, path, assigner.sources, math.inf, method)
            self._fingerprint.append([astuple(replace(label, line=0)) for label in labels])
        for name in options.sound:
            sound = load_sound(name, 0)
            owner = (
                assigner.named(NOISE)
                if Takes.NOISE in method.takes
                else assigner.soloist(sound.name)
            )
            assigner.takes.append(replace(sound, source=owner))
            self._fingerprint.append([owner, sound.name, sound.bin_hz, sound.digest()])
        for path in options.example:
            self._add_example(path, assigner.soloist(path.stem))
        for path in options.stem:  # which may be silent
            take = self._open(path, owner := assigner.soloist(path.stem))
            self._report(take.notices)
            assigner.takes.append(Example(owner, take.title, take))
        for path in options.reference:  # which may be silent too
            take = self._open(path, REMOVED)
            self._report(take.notices)
            assigner.takes.append(Reference(REMOVED, take.name, take))
        for path in options.noise:
            self._add_example(path, assigner.named(NOISE))

    def recipe(self, parameters: Parameters, span: Sequence[float] | None) -> Recipe:
        def replay(recording: Recording) -> Updating:
            return apply(Version(recording), self.request(recording, parameters, span))

        job = [self._method.name, parameters.values(), span, self._fingerprint]
        job += outside_code(self._method, parameters)
        numbered = (f"source-{number + 1}" for number in range(parameters.stem_count()))
        stems = tuple([source.name.lower() for source in self._assigner.sources] or numbered)
        stems += ("rest",) * bool(span and not self._method.family.cleans)
        longest = span[1] - span[0] if span else math.inf
        return Recipe(replay, lambda: job, self.paths, (parameters,), stems, longest)

    def request(
        self, recording: Recording, parameters: Parameters, span: Sequence[float] | None
    ) -> Request:
        assigner = self._assigner
        hints: list[Hint] = list(assigner.takes)
        for path, labels in self._labels:
            hints += hints_from(labels, path, assigner.sources, recording.seconds, self._method)[1]
        for marked in self._spans:
            start, stop = span_in_frames(recording, *marked)
            hints.append(Mark(assigner.named(NOISE), start / recording.rate, stop / recording.rate))
        frames = span_in_frames(recording, *span) if span else None
        return Request(
            self._method, parameters, span=frames, hints=tuple(hints), named=assigner.sources
        )

    def _add_example(self, path: Path, owner: int) -> None:
        take = self._open(path, owner)
        self._assigner.add_example(owner, take.title, take)
        self._report(take.notices)

    def _open(self, path: Path, owner: int) -> Recording:
        take = self._finish(f"{path.name}: opening", open_recording(path))
        assert take.file
        self._fingerprint.append([owner, take.title, take.file.sha256])
        return take
