"""Plug-ins as methods. Such a method holds a name and a declaration, and finds its code to run."""

import json
import secrets
from collections.abc import Callable
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.document.plug_ins.finding import installed, plug_in_folder
from workbench.document.plug_ins.loading import PlugIn, load
from workbench.methods import method_named
from workbench.methods.method import Job, Method, Solving
from workbench.methods.plug_ins.declaration import Declaration
from workbench.methods.plug_ins.function import Function, declaration_of


def find_method(wanted: str | Function) -> Method[Any]:
    """By its name, built in or installed; or from a function that has been declared as one."""
    if not isinstance(wanted, str):
        return _given_method(wanted)
    try:
        return method_named(wanted)
    except WorkbenchError as error:
        found = installed()
        if wanted not in found.origins:
            own = [f"Your plug-ins: {', '.join(found.origins)}."] * bool(found.origins)
            raise WorkbenchError(" ".join([str(error), *own, *found.notices])) from None
    return declared_method(load(wanted, found.origins[wanted]).declaration)


def plug_in_methods() -> tuple[list[Method[Any]], list[str]]:
    """All that load, and a notice for each of the others."""
    found, methods = installed(), []
    for name, origin in found.origins.items():
        try:
            methods.append(declared_method(load(name, origin).declaration))
        except WorkbenchError as error:
            found.notices.append(str(error))
    return methods, found.notices


def declared_method(declaration: Declaration) -> Method[Any]:
    """Equal declarations give the same object. No code is loaded until the method is fitted."""
    return _declared_method(json.dumps(declaration.as_json()))


def code_digest(method: Method[Any]) -> str:
    """A hash of a plug-in's code. For a function passed in directly it is random."""
    assert method.plug_in
    if method is not declared_method(method.plug_in):
        return secrets.token_hex()
    return _installed_as(method.plug_in).digest


@cache
def _declared_method(text: str) -> Method[Any]:
    declaration = Declaration.from_json(json.loads(text))
    return _method(declaration, lambda: _installed_as(declaration).function)


def _given_method(function: Function) -> Method[Any]:
    if (declaration := declaration_of(function)) is None:
        raise WorkbenchError(
            "A method is a name, or a function under @workbench.stems_method, masks_method or "
            f"factors_method, not {function!r}."
        )
    return _method(declaration, lambda: function)


def _method(declaration: Declaration, function: Callable[[], Function]) -> Method[Any]:
    return declaration.method(partial(_solve, declaration, function))


def _solve(declaration: Declaration, function: Callable[[], Function], job: Job[Any]) -> Solving:
    fitting = resolve_name("workbench.methods.plug_ins.fitting:PlugInFitting")  # it loads scipy
    return (yield from fitting(declaration, function, job))


def _installed_as(wanted: Declaration) -> PlugIn:
    """The plug-in of that name, if it can still do what was declared."""
    if (origin := installed().origins.get(wanted.name)) is None:
        raise WorkbenchError(
            f"This needs the plug-in {wanted.name}, which is not installed. Put its file in "
            f"{plug_in_folder()}, or undo the change or bypass the step."
        )
    plug_in = load(wanted.name, origin, refresh=False)  # an edit must not reach a job under way
    now = plug_in.declaration
    names = {field.name for field in now.settings}
    is_alike = (now.returns, now.sources, now.power) == (
        wanted.returns,
        wanted.sources,
        wanted.power,
    )
    if not (is_alike and all(field.name in names for field in wanted.settings)):
        raise WorkbenchError(
            f"The plug-in {wanted.name} now has other sources or settings than this step. Add it "
            "as a new step, after Steps > Reload plug-ins."
        )
    return plug_in
