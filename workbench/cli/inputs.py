"""The labels, examples, sounds and noise of `workbench run`, read once for all its files."""

import argparse
import hashlib
import math
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from workbench.cli.output import report_notices, with_progress
from workbench.core.errors import WorkbenchError
from workbench.core.silence import is_silent
from workbench.document.fitting import Request, default_sources, fit, span_in_frames
from workbench.document.labels import NOISE, Hinted, hints_from, read_labels, source_named
from workbench.document.recipe import Cooking, Recipe
from workbench.document.recording import Recording, open_recording
from workbench.document.sounds import load_sound
from workbench.document.source import new_source
from workbench.methods.hints import Example, Hint, Mark
from workbench.methods.method import Method, Takes
from workbench.methods.parameters import Parameters


class Inputs:
    """Making one checks all that can be checked without the audio to be separated."""

    def __init__(self, method: Method[Any], options: argparse.Namespace) -> None:
        self._method, self._spans = method, options.noise_span
        self._paths = (*options.hints, *options.example, *options.noise)
        self._sources = default_sources(method)
        self._labels = [(path, read_labels(path)) for path in options.hints]
        self._takes: list[Hint] = []
        # Of everything that the result depends on, in a form that JSON takes.
        self._fingerprint: list[Any] = [self._spans]
        for start, stop in self._spans:
            if not 0 <= start < stop:
                raise WorkbenchError(
                    f"--noise-span must rise from 0 or later, not {start:g} {stop:g}."
                )
        for path, labels in self._labels:
            self._sources, _ = hints_from(labels, path, self._sources, math.inf, method)
            self._fingerprint.append([astuple(replace(label, line=0)) for label in labels])
        for name in options.sound:
            sound = load_sound(name, 0)
            owner = self._named(NOISE) if Takes.NOISE in method.takes else self._own(sound.name)
            self._takes.append(replace(sound, source=owner))
            digest = hashlib.sha256(sound.atoms.tobytes()).hexdigest()
            self._fingerprint.append([owner, sound.name, sound.bin_hz, digest])
        for path in options.example:
            self._add_example(path, self._own(path.stem))
        for path in options.noise:
            self._add_example(path, self._named(NOISE))

    def recipe(self, parameters: Parameters, span: Sequence[float] | None) -> Recipe:
        def apply(recording: Recording) -> Cooking:
            frames = span_in_frames(recording, *span) if span else None
            request = Request(self._method, parameters, recording, frames, *self._hinted(recording))
            return [(yield from fit(request))]

        job = [self._method.name, parameters.values(), span, self._fingerprint]
        stems = len(self._sources) or parameters.stem_count()
        longest = span[1] - span[0] if span else math.inf
        return Recipe(apply, lambda: job, self._paths, (parameters,), stems, longest)

    def _hinted(self, recording: Recording) -> Hinted:
        hints = list(self._takes)
        for path, labels in self._labels:
            hints += hints_from(labels, path, self._sources, recording.seconds, self._method)[1]
        for span in self._spans:
            start, stop = span_in_frames(recording, *span)
            hints.append(Mark(self._named(NOISE), start / recording.rate, stop / recording.rate))
        return self._sources, tuple(hints)

    def _add_example(self, path: Path, owner: int) -> None:
        take = with_progress(f"{path.name}: opening", open_recording(path))
        if is_silent(take):
            raise WorkbenchError(f"{path.name} is silent, so nothing can be learned from it.")
        report_notices(take.notices)
        assert take.file
        self._takes.append(Example(owner, take.title, take))
        self._fingerprint.append([owner, take.title, take.file.sha256])

    def _own(self, name: str) -> int:
        """The source of a solo take: the one that labels call by its name, or a new one."""
        if self._method.sources:
            return self._sources[0].id
        taken = {hint.source for hint in self._takes}
        free = source_named((source for source in self._sources if source.id not in taken), name)
        return free.id if free else self._added(name)

    def _named(self, name: str) -> int:
        source = source_named(self._sources, name)
        return source.id if source else self._added(name)

    def _added(self, name: str) -> int:
        self._sources = (*self._sources, new_source(self._sources, name))
        return self._sources[-1].id
