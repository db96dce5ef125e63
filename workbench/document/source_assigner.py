"""Finding the source that a solo take, a learned sound or a noise sample belongs to."""

from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.silence import is_silent
from workbench.document.io.labels import method_sources, source_named
from workbench.document.recording import Recording
from workbench.document.source import Source
from workbench.methods.hints import Example, Sound
from workbench.methods.method import Method


class SourceAssigner:
    """A method's sources, with one more for each new name, and the examples of each."""

    def __init__(self, method: Method[Any]) -> None:
        self._method = method
        self.sources = method_sources(method)
        self.takes: list[Example | Sound] = []

    def add_example(self, owner: int, name: str, take: Recording) -> None:
        if is_silent(take):
            raise WorkbenchError(f"{take.name} is silent, so nothing can be learned from it.")
        self.takes.append(Example(owner, name, take))

    def soloist(self, name: str) -> int:
        """The source of a solo take: the one that labels call by its name, or a new one."""
        if self._method.family.cleans:
            return self.sources[self._method.exemplified].id
        taken = {hint.source for hint in self.takes}
        free = source_named((source for source in self.sources if source.id not in taken), name)
        return free.id if free else self._added(name)

    def named(self, name: str) -> int:
        source = source_named(self.sources, name)
        return source.id if source else self._added(name)

    def _added(self, name: str) -> int:
        self.sources = (*self.sources, Source(len(self.sources), name))
        return self.sources[-1].id
