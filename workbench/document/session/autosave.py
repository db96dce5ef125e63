"""A copy of unsaved work that outlives a crash."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from workbench.core.errors import explained
from workbench.core.steps import Steps
from workbench.document.io.files import replacing
from workbench.document.session.format import MANIFEST
from workbench.document.session.packing import Numbering, Packed
from workbench.document.state import SessionState


class Autosave:
    """A folder with a session's entries. Each array is written once, however often it saves."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._numbering = Numbering()

    def save(self, state: SessionState, extras: Mapping[str, Any] | None = None) -> Steps[None]:
        with explained(f"Cannot autosave to {self._folder}"):
            self._folder.mkdir(exist_ok=True)
            yield from state.completion()
            packed = Packed(state, self._folder, numbering=self._numbering, extras=extras)
            for name, writer in packed.writers.items():
                if not (self._folder / name).exists():
                    with replacing(self._folder / name) as file:
                        yield from writer(file)
            with replacing(self._folder / MANIFEST) as file:
                file.write(packed.manifest)
            for path in self._folder.glob("*.npy"):
                if path.name not in packed.writers:
                    path.unlink()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
