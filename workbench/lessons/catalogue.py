"""Each lesson's words, which are cheap to read, and its experiments, which load the solvers."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.resources import files

from workbench.core.checks import require_choice
from workbench.lessons import NAMES
from workbench.lessons.experiment import Experiment


@dataclass(frozen=True)
class Lesson:
    """`text`, `equation` and the guides are Qt's subset of HTML."""

    name: str
    title: str
    summary: str
    text: str
    equation: str
    paper: str
    pages: Mapping[str, Mapping[str, str]]  # each experiment's title and guide, by its key

    def experiment(self, key: str) -> Experiment:
        """With its controls at their defaults."""
        module = import_module(f"workbench.lessons.{self.name.replace('-', '_')}")
        return module.EXPERIMENTS[key]()


@cache
def lesson_named(name: str) -> Lesson:
    require_choice("The lesson", name, NAMES)
    text = (files("workbench.resources") / "lessons" / f"{name}.toml").read_text("utf-8")
    return Lesson(name, **tomllib.loads(text))
