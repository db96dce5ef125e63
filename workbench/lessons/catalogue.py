"""Looks lessons up by name. Reading a lesson's text imports none of its solvers."""

import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any

from workbench.core.checks import require_choice
from workbench.lessons import NAMES
from workbench.lessons.experiment import Experiment


@dataclass(frozen=True)
class LessonPage:
    """The text that goes with one experiment."""

    title: str
    guide: str


@dataclass(frozen=True)
class Formula:
    """One line of mathematics, in the subset of TeX that `display/formulas.py` reads."""

    role: str  # the heading that it stands under, such as "Cost"
    tex: str
    pages: Collection[str] = ()  # on which it is shown; none means all
    when: Mapping[str, Any] = field(default_factory=dict)  # the values that controls must have


@dataclass(frozen=True)
class LessonInfo:
    """A lesson's TOML file. `text` and each page's guide are Qt's subset of HTML."""

    name: str
    title: str
    summary: str
    text: str
    paper: str
    pages: Mapping[str, LessonPage]  # by the experiment's id
    formulas: Sequence[Formula]
    # These two replace `text` and `pages` when the lesson runs on the user's own sound.
    own_text: str = ""
    own_pages: Mapping[str, LessonPage] = field(default_factory=dict)

    def page(self, key: str, own: bool) -> LessonPage:
        return self.own_pages.get(key, self.pages[key]) if own else self.pages[key]

    def heading(self, key: str, experiment: Experiment) -> str:
        return f"{self.title}: {self.page(key, bool(experiment.sounds_in_use())).title}"

    def formulas_for(self, key: str, experiment: Experiment) -> list[Formula]:
        """Those that the experiment runs, as its controls are set."""
        return [
            each
            for each in self.formulas
            if key in (each.pages or self.pages)
            and all(getattr(experiment, name) == value for name, value in each.when.items())
        ]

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
    own = {key: replace(pages[key], **page) for key, page in content.pop("own", {}).items()}
    formulas = [Formula(**each) for each in content.pop("formulas")]
    return LessonInfo(name, **content, pages=pages, own_pages=own, formulas=formulas)
