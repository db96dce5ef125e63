"""Looks lessons up by name. Reading a lesson's text imports none of its solvers."""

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
class LessonPage:
    """The text that goes with one experiment."""

    title: str
    guide: str


@dataclass(frozen=True)
class LessonInfo:
    """A lesson's TOML file. `text`, `equation` and each page's guide are Qt's subset of HTML."""

    name: str
    title: str
    summary: str
    text: str
    equation: str
    paper: str
    pages: Mapping[str, LessonPage]  # by the experiment's id

    def experiment(self, key: str) -> Experiment:
        """Import the lesson's module, and make one of its experiments with default controls."""
        module = import_module(f"workbench.lessons.{self.name.replace('-', '_')}")
        return module.EXPERIMENTS[key]()


@cache
def lesson_named(name: str) -> LessonInfo:
    require_choice("The lesson", name, NAMES)
    text = (files("workbench.resources") / "lessons" / f"{name}.toml").read_text("utf-8")
    content = tomllib.loads(text)
    pages = {key: LessonPage(**page) for key, page in content.pop("pages").items()}
    return LessonInfo(name, **content, pages=pages)
