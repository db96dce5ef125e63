"""State that the rest of the program shares with the compiler, without importing numba."""

from collections.abc import Callable
from typing import Protocol

NOTICE = "Compiling, only this once"
under_way = 0  # the number of running compilations; progress bars show NOTICE meanwhile


class Storage(Protocol):
    """Stores machine code for as long as the core's sources stay the same. It never raises."""

    def read(self, key: str) -> bytes | None: ...

    def write(self, key: str, content: bytes) -> None: ...


storage: Callable[[], Storage]  # set by `workbench/__init__.py`, since the core touches no files
