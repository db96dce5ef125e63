"""A plug-in's function: reading its declaration from its signature, and calling it."""

import inspect
import traceback
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.methods.parameters import Field
from workbench.methods.plug_ins.declaration import Declaration

Function = Callable[..., Any]
RATE = "rate"  # the argument that gets the sample rate
_ATTRIBUTE = "workbench_declaration"
_BASIC_SETTINGS = 4  # the others fold under Advanced
_WIDEST = 1e12  # the range of a number that declares none


def declare(function: Function, returns: str, sources: Sequence[str], **details: Any) -> None:
    """Attach its declaration. Defaults that are fields become their values, so it can be called."""
    if not all(isinstance(name, str) for name in sources):
        raise WorkbenchError(f'Give the sources\' names: @{returns}_method("vocals", "backing").')
    arguments = list(inspect.signature(function).parameters.values())
    if not arguments or arguments[0].kind is inspect.Parameter.KEYWORD_ONLY:
        raise WorkbenchError(f"{function.__name__} needs a first argument, for the audio.")
    fields = [field for each in arguments[1:] if (field := _field_of(each))]
    settings = (replace(f, basic=index < _BASIC_SETTINGS) for index, f in enumerate(fields))
    title, _, rest = (inspect.getdoc(function) or "").partition("\n")
    name = method_name(function.__name__)
    declaration = Declaration(
        name,
        returns,
        title.rstrip(".") or name,
        " ".join(rest.strip().partition("\n\n")[0].split()) or "A plug-in.",
        tuple(name.strip() for name in sources),
        tuple(settings),
        **details,
    )
    setattr(function, _ATTRIBUTE, declaration)
    plain = inspect.unwrap(function)
    plain.__defaults__ = tuple(map(_value_of, plain.__defaults__ or ()))
    plain.__kwdefaults__ = {k: _value_of(v) for k, v in (plain.__kwdefaults__ or {}).items()}


def declaration_of(function: object) -> Declaration | None:
    return vars(function).get(_ATTRIBUTE) if inspect.isfunction(function) else None


def method_name(name: str) -> str:
    """As the command line spells the name of a file or a function."""
    return "-".join(name.lower().replace("_", " ").split())


def _value_of(default: object) -> object:
    return default.default if isinstance(default, Field) else default


def _field_of(argument: inspect.Parameter) -> Field | None:
    """Only numbers, switches and text are settings. Any other default is left to the function."""
    name, given = argument.name, argument.default
    if name == RATE or argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
        return None
    if given is argument.empty:
        raise WorkbenchError(f"The argument {name!r} needs a default, which makes it a setting.")
    field = given if isinstance(given, Field) else Field("", given, "", "")
    kinds = (kind for kind in (bool, int, float, str) if isinstance(field.default, kind))
    if (kind := next(kinds, None)) is None:
        if field is given:
            raise WorkbenchError(f"The setting {name!r} must be a number, text, True or False.")
        return None
    label = name[0].upper() + name[1:].replace("_", " ")
    low, high = max(field.low, -_WIDEST), min(field.high, _WIDEST)
    field = replace(field, name=name, default=kind(field.default), label=label, low=low, high=high)
    return replace(field, help=field.help or f"The plug-in's argument {name}.")


def call(
    function: Function, audio: object, rate: int, settings: Mapping[str, Any]
) -> Generator[Any, None, Any]:
    """Yields what the function yields, and returns what it returns."""
    extra = {RATE: rate} if RATE in inspect.signature(function).parameters else {}
    with failures_explained(inspect.unwrap(function).__code__.co_filename):
        product = function(audio, **settings, **extra)
        if inspect.isgenerator(product):
            with closing(product):
                return (yield from product)
        return product


@contextmanager
def failures_explained(file: str) -> Iterator[None]:
    """Turn any error of a plug-in's code, or its exit, into a message with the line of `file`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        cause = ": ".join(filter(None, (type(error).__name__, str(error))))
        if isinstance(error, SyntaxError) and error.filename == file:
            lines, cause = [error.lineno], f"SyntaxError: {error.msg}"
        elif isinstance(error, SystemExit):
            cause = f"It tried to end the program (SystemExit: {error.code})"
        elif isinstance(error, WorkbenchError):
            cause = str(error)
        place = f" (line {lines[-1]} of {Path(file).name})" if lines and lines[-1] else ""
        raise WorkbenchError(f"{cause.rstrip('.')}{place}.") from error
