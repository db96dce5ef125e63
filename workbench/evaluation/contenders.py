"""What is evaluated: methods with flags, recipes, and the two baselines."""

import argparse
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from workbench.audio.cache import CachedSignal
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.scoring.ideal_mask import WINDOW_MS, ideal_stems
from workbench.core.signal import Signal
from workbench.core.steps import Steps, finish, portion, relay
from workbench.core.threads import parallel_stream, spans
from workbench.document.batch.inputs import Inputs
from workbench.document.batch.method_options import add_method_options, parameters_of
from workbench.document.batch.recipe import Recipe, recipe_of
from workbench.document.fitting import fit_notes
from workbench.document.io.export_names import stem_names
from workbench.document.mixdown import rendered
from workbench.document.outside.commands import joined, split
from workbench.document.plug_ins.methods import find_method
from workbench.document.session.file import open_session
from workbench.document.session.format import SUFFIX
from workbench.document.step import Step
from workbench.evaluation.items import ItemAudio
from workbench.evaluation.results import BASELINES, IDEAL_MASK
from workbench.listening.entries import free_name
from workbench.listening.formats import CONTROLS, MIXTURE
from workbench.methods.method import Method
from workbench.methods.plug_ins.function import Function

MethodSpec = str | os.PathLike[str] | Function  # "METHOD FLAGS", a session, or a declared function
ReportNotices = Callable[[Iterable[str]], object]
_FRAMES_AT_ONCE = 1 << 17
# Plug-ins may keep global state, and outside commands may each need all the memory.
_external_code_lock = threading.Lock()


@dataclass(frozen=True)
class Separated:
    stems: dict[str, Signal]
    seconds: float = 0.0
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class Contender:
    """One row of the comparison: a method with its flags, a recipe or a baseline."""

    name: str
    fingerprint: Any  # JSON of all that its stems depend on, apart from the item
    separate: Callable[[ItemAudio], Steps[Separated]]
    inputs: tuple[Path, ...] = ()  # files that it reads


def contenders_for(wanted: Sequence[MethodSpec], report: ReportNotices) -> list[Contender]:
    """The mixture baseline, those wanted and the ideal mask. It raises for any that is invalid."""
    if not wanted:
        raise WorkbenchError("Give a method or a recipe to evaluate.")
    found = [Contender(MIXTURE, MIXTURE, _mixture_baseline)]
    for each in dict.fromkeys(wanted):
        contender = _contender(each, report)
        taken = [*CONTROLS, *BASELINES, *(other.name for other in found)]
        found.append(replace(contender, name=free_name(contender.name, taken)))
    return [*found, Contender(IDEAL_MASK, [IDEAL_MASK, WINDOW_MS], _ideal_mask_baseline)]


def _contender(wanted: MethodSpec, report: ReportNotices) -> Contender:
    if callable(wanted):
        return _from_flags(find_method(wanted), [], report)
    text = os.fspath(wanted).strip()
    if text.lower().endswith(SUFFIX):
        return _from_session(Path(text))
    name, *flags = split(text) or [""]
    return _from_flags(find_method(name), flags, report)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WorkbenchError(f"{message}. See `workbench run {self.prog} --help`.")


def _from_flags(method: Method[Any], flags: Sequence[str], report: ReportNotices) -> Contender:
    name, parser = joined([method.name, *flags]), _Parser(method.name, add_help=False)
    add_method_options(parser, method)
    try:
        options = parser.parse_args(flags)
        inputs = Inputs(method, options, lambda _, steps: finish(steps), report)
        return _from_recipe(name, inputs.recipe(parameters_of(method, options), None), [method])
    except WorkbenchError as error:
        raise WorkbenchError(f"{name}: {error}") from error


def _from_session(path: Path) -> Contender:
    version = finish(open_session(path)).state.shown
    methods = [s.method for s in version.steps if isinstance(s, Step)] if version else []
    if version is None or not methods:
        raise WorkbenchError(f"{path.name} has no steps to evaluate.")
    return _from_recipe(path.stem, recipe_of(version), methods)


def _from_recipe(name: str, recipe: Recipe, methods: Sequence[Method[Any]]) -> Contender:
    is_external = any(method.plug_in or method.is_outside for method in methods)

    def separate(audio: ItemAudio) -> Steps[Separated]:
        while is_external and not _external_code_lock.acquire(timeout=0.05):
            yield 0.0
        try:
            began = time.perf_counter()
            version = yield from relay(recipe.apply(audio.recording), lambda p: 0.8 * p.fraction)
        finally:
            if is_external:
                _external_code_lock.release()
        pieces = rendered([version.stem(t.id) for t in version.tracks], (0, audio.mix.frames))
        stems = yield from portion(
            _cached_stems(stem_names(version.tracks), audio.mix, pieces), 0.8, 1
        )
        notices = *recipe.notices, *fit_notes(version.steps)
        return Separated(stems, time.perf_counter() - began, notices)

    return Contender(name, recipe.fingerprint(), separate, recipe.inputs)


def _mixture_baseline(audio: ItemAudio) -> Steps[Separated]:
    yield 1.0
    return Separated(dict.fromkeys(audio.sources, audio.mix))


def _ideal_mask_baseline(audio: ItemAudio) -> Steps[Separated]:
    began, sources = time.perf_counter(), list(audio.sources.values())
    todo = spans(0, audio.mix.frames, _FRAMES_AT_ONCE)
    pieces = parallel_stream(lambda span: ideal_stems(audio.mix, sources, *span), todo)
    stems = yield from _cached_stems(list(audio.sources), audio.mix, pieces)
    return Separated(stems, time.perf_counter() - began)


def _cached_stems(
    names: Sequence[str], like: Signal, pieces: Iterator[tuple[float, Any, Floats]]
) -> Steps[dict[str, Signal]]:
    """The stems in the disk cache, as they are read several times."""
    stems = [CachedSignal(like.rate, like.channels, like.frames) for _ in names]
    for done, _, parts in pieces:
        for stem, part in zip(stems, parts, strict=True):
            stem.append(part)
        yield done
    for stem in stems:
        stem.complete()
    return dict(zip(names, stems, strict=True))
