"""Scoring methods over a folder of items, from Python. See docs/reference/scores.md."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from workbench.api.inputs import FilePath
from workbench.core.checks import require_choice
from workbench.core.steps import finish
from workbench.evaluation.contenders import MethodSpec
from workbench.evaluation.evaluator import Evaluator
from workbench.evaluation.notes import notes_of
from workbench.evaluation.reports import means_of, tests_of
from workbench.evaluation.results import FIGURES, Results
from workbench.evaluation.table_styles import STYLES
from workbench.evaluation.tables import report


class Evaluation(list[dict[str, Any]]):
    """The rows of `workbench evaluate --json`, with their statistics."""

    def __init__(self, results: Results) -> None:
        """Use `evaluate`."""
        super().__init__(results.as_rows())
        self._results = results

    @property
    def means(self) -> list[dict[str, Any]]:
        """The rows of means.csv."""
        return means_of(self._results)

    @property
    def tests(self) -> list[dict[str, Any]]:
        """The rows of tests.csv."""
        return tests_of(self._results)

    @property
    def notes(self) -> list[str]:
        """What is missing, and what the means leave out."""
        return notes_of(self._results)

    def tables(self, style: str = "text", figure: str = "sdr") -> str:
        """The means, the paired tests and the notes, as "text", "markdown" or "latex"."""
        require_choice("style", style, list(STYLES))
        require_choice("figure", figure, list(FIGURES))
        return report(self._results, style, [figure])


def evaluate(
    folder: FilePath,
    methods: MethodSpec | Sequence[MethodSpec],
    out: FilePath | None = None,
    *,
    jobs: int | None = None,
    stoi: bool | None = None,
    audio: bool = True,
    overwrite: bool = False,
) -> Evaluation:
    """Do what `workbench evaluate` does, whose flags these are.

    Each method is a name with its flags, a session to use as a recipe, or a declared function.
    """
    is_one = isinstance(methods, str | PathLike) or callable(methods)
    wanted: Any = [methods] if is_one else list(methods)  # type: ignore[arg-type]
    place = None if out is None else Path(out)
    evaluator = Evaluator(
        Path(folder), wanted, place, jobs=jobs, stoi=stoi, audio=audio, overwrite=overwrite
    )
    results = finish(evaluator.steps())
    for notice in (*results.notices, *notes_of(results)):
        logging.getLogger("workbench").warning("%s", notice)
    return Evaluation(results)
