"""The flags of one method, which `workbench run` and an evaluation read alike."""

import argparse
import os
from typing import Any

from workbench.document.batch.input_options import add_input_options
from workbench.methods.method import Method
from workbench.methods.parameters import Field, Parameters


def add_method_options(parser: argparse.ArgumentParser, method: Method[Any]) -> None:
    add_input_options(parser, method)
    settings = parser.add_argument_group("settings")
    for field in method.parameters.accepted_fields():
        _add_setting(settings, field)


def parameters_of(method: Method[Any], options: argparse.Namespace) -> Parameters:
    kind = method.parameters
    return kind(
        **{field.name: getattr(options, f"setting_{field.name}") for field in kind.fields()}
    )


def flags_of(parameters: Parameters) -> list[str]:
    """The words that give these settings. Defaults need none."""
    words, values = [], parameters.values()
    for field in parameters.fields():
        value, flag = values[field.name], _flag(field)
        if value == field.default:
            continue
        if isinstance(value, bool):
            words.append(flag if value else f"--no{flag[1:]}")
        else:
            text = value if isinstance(value, str) else str(value).removesuffix(".0")
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words


def _flag(field: Field) -> str:
    return "--" + field.name.replace("_", "-")


def _add_setting(group: argparse._ArgumentGroup, field: Field) -> None:
    default = f"{field.default:g}" if isinstance(field.default, float) else field.default
    default = field.words(default) if field.is_text else default
    help = f"{field.help} (default {default} {field.unit}".rstrip().replace("%", "%%") + ")"
    help = argparse.SUPPRESS if field.retired else help
    shared = {"dest": f"setting_{field.name}", "default": field.default, "help": help}
    flag = _flag(field)
    if isinstance(field.default, bool):
        group.add_argument(flag, action=argparse.BooleanOptionalAction, **shared)
    elif field.is_folder:
        group.add_argument(flag, type=_full_path, metavar="DIR", **shared)
    elif field.is_text:
        group.add_argument(flag, metavar="NAME", **shared)
    else:
        choices = "|".join(str(choice).removesuffix(".0") for choice in field.choices or ())
        metavar = choices or field.unit.upper().replace("%", "PERCENT") or "N"
        group.add_argument(flag, type=type(field.default), metavar=metavar, **shared)


def _full_path(text: str) -> str:
    return text and os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111
