"""Running a plug-in's file or entry point, to get its function."""

import hashlib
import sys
import threading
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType
from typing import Any

from workbench.core.errors import WorkbenchError, explained
from workbench.document.plug_ins.finding import Origin, described
from workbench.methods.plug_ins.declaration import Declaration
from workbench.methods.plug_ins.function import Function, declaration_of, failures_explained

_lock = threading.RLock()


@dataclass(frozen=True)
class PlugIn:
    declaration: Declaration
    function: Function
    digest: str  # of its code


_loaded: dict[tuple[str, Origin], PlugIn] = {}


def load(name: str, origin: Origin, refresh: bool = True) -> PlugIn:
    """With `refresh`, a file runs again if it has changed. A package loads once."""
    with _lock:
        known = _loaded.get((name, origin))
        if known and not refresh:
            return known
        try:
            if isinstance(origin, Path):
                with explained("Cannot read it"):
                    source = origin.read_bytes()
                digest = hashlib.sha256(source).hexdigest()
                if not known or known.digest != digest:
                    known = _plug_in(name, _run_file(origin, source, digest), digest)
            elif not known:
                with failures_explained(""):
                    target, digest = origin.load(), _package_digest(origin)
                known = _plug_in(name, target, digest)
        except WorkbenchError as error:
            message = f"The plug-in {described(origin)} cannot be used. {error}"
            raise WorkbenchError(message) from error
        _loaded[name, origin] = known
        return known


def _run_file(path: Path, source: bytes, digest: str) -> ModuleType:
    """From the very bytes that were hashed: an import could take cached code of the same second."""
    module = ModuleType(f"workbench_plug_in_{digest[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pickle look it up there
    with failures_explained(str(path)):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def _package_digest(point: EntryPoint) -> str:
    """Of its version and all its Python files, since an editable install keeps its version."""
    top = import_module(point.module.partition(".")[0])
    files = [file for folder in getattr(top, "__path__", ()) for file in Path(folder).rglob("*.py")]
    digest = hashlib.sha256(f"{point.value} {point.dist and point.dist.version}".encode())
    for file in sorted(files) or map(Path, filter(None, [top.__file__])):
        digest.update(file.read_bytes() if file.is_file() else b"")
    return digest.hexdigest()


def _plug_in(name: str, target: object, digest: str) -> PlugIn:
    candidates: Any = vars(target).values() if isinstance(target, ModuleType) else [target]
    functions: dict[Function, Declaration] = {
        each: declaration for each in candidates if (declaration := declaration_of(each))
    }
    if len(functions) != 1:
        raise WorkbenchError(
            "It needs one function under @workbench.stems_method, masks_method or "
            f"factors_method, and has {len(functions)}."
        )
    ((function, declaration),) = functions.items()
    title = name if declaration.title == declaration.name else declaration.title
    return PlugIn(replace(declaration, name=name, title=title), function, digest)
