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

Wanted = str | os.PathLike[str] | Function  # "METHOD FLAGS", a session, or a declared function
Report = Callable[[Iterable[str]], object]
_FRAMES_AT_ONCE = 1 << 17
# Plug-ins may keep global state, and outside commands may each need all the memory.
_foreign_code = threading.Lock()


@dataclass(frozen=True)
class Separated:
    stems: dict[str, Signal]
    seconds: float = 0.0
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class Contender:
    name: str
    fingerprint: Any  # all that its stems depend on but the item, in a form that JSON takes
    separate: Callable[[ItemAudio], Steps[Separated]]
    inputs: tuple[Path, ...] = ()  # files that it reads


def contenders_for(wanted: Sequence[Wanted], report: Report) -> list[Contender]:
    """The mix, those wanted, and the ideal mask. Any mistake in them is refused now."""
    if not wanted:
        raise WorkbenchError("Give a method or a recipe to evaluate.")
    found = [Contender(MIXTURE, MIXTURE, _untouched)]
    for each in dict.fromkeys(wanted):
        contender = _contender(each, report)
        taken = [*CONTROLS, *BASELINES, *(other.name for other in found)]
        found.append(replace(contender, name=free_name(contender.name, taken)))
    return [*found, Contender(IDEAL_MASK, [IDEAL_MASK, WINDOW_MS], _ideal)]


def _contender(wanted: Wanted, report: Report) -> Contender:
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


def _from_flags(method: Method[Any], flags: Sequence[str], report: Report) -> Contender:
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
    is_foreign = any(method.plug_in or method.is_outside for method in methods)

    def separate(audio: ItemAudio) -> Steps[Separated]:
        while is_foreign and not _foreign_code.acquire(timeout=0.05):
            yield 0.0
        try:
            began = time.perf_counter()
            version = yield from relay(recipe.apply(audio.recording), lambda p: 0.8 * p.fraction)
        finally:
            if is_foreign:
                _foreign_code.release()
        pieces = rendered([version.stem(t.id) for t in version.tracks], (0, audio.mix.frames))
        stems = yield from portion(_kept(stem_names(version.tracks), audio.mix, pieces), 0.8, 1)
        notices = *recipe.notices, *fit_notes(version.steps)
        return Separated(stems, time.perf_counter() - began, notices)

    return Contender(name, recipe.fingerprint(), separate, recipe.inputs)


def _untouched(audio: ItemAudio) -> Steps[Separated]:
    yield 1.0
    return Separated(dict.fromkeys(audio.sources, audio.mix))


def _ideal(audio: ItemAudio) -> Steps[Separated]:
    began, sources = time.perf_counter(), list(audio.sources.values())
    todo = spans(0, audio.mix.frames, _FRAMES_AT_ONCE)
    pieces = parallel_stream(lambda span: ideal_stems(audio.mix, sources, *span), todo)
    stems = yield from _kept(list(audio.sources), audio.mix, pieces)
    return Separated(stems, time.perf_counter() - began)


def _kept(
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
