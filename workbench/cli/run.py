"""Separate files: each gets a folder with its stems and its session."""

import argparse
from collections import Counter
from pathlib import Path

from workbench.cli.input_options import add_input_options
from workbench.cli.options import add_output_options, add_span_option
from workbench.cli.output import report_error
from workbench.core.errors import WorkbenchError
from workbench.methods import METHODS, method_named
from workbench.methods.parameters import Field


def configure(parser: argparse.ArgumentParser) -> None:
    methods = parser.add_subparsers(dest="method", metavar="METHOD", required=True)
    for method in METHODS:
        own = methods.add_parser(method.name, help=method.job, description=method.summary)
        own.add_argument("files", type=Path, nargs="+", metavar="FILE")
        add_output_options(own)
        add_span_option(own, "separate only this part, in seconds; the stems keep the full length")
        add_input_options(own, method)
        settings = own.add_argument_group("settings")
        for field in method.parameters.fields():
            _add_setting(settings, field)


def _add_setting(group: argparse._ArgumentGroup, field: Field) -> None:
    default = f"{field.default:g}" if isinstance(field.default, float) else field.default
    help = f"{field.help} (default {default} {field.unit}".rstrip().replace("%", "%%") + ")"
    shared = {"dest": f"setting_{field.name}", "default": field.default, "help": help}
    flag = "--" + field.name.replace("_", "-")
    if isinstance(field.default, bool):
        group.add_argument(flag, action=argparse.BooleanOptionalAction, **shared)
    else:
        choices = "|".join(str(choice).removesuffix(".0") for choice in field.choices or ())
        metavar = choices or field.unit.upper().replace("%", "PERCENT") or "N"
        group.add_argument(flag, type=type(field.default), metavar=metavar, **shared)


def execute(options: argparse.Namespace) -> int:
    method = method_named(options.method)
    values = {f.name: getattr(options, f"setting_{f.name}") for f in method.parameters.fields()}
    parameters = method.parameters(**values)

    from workbench.cli.inputs import Inputs
    from workbench.cli.job import FileJob, folder_name

    names = Counter(folder_name(path).casefold() for path in options.files)
    if clashing := [str(path) for path in options.files if names[folder_name(path).casefold()] > 1]:
        raise WorkbenchError(
            f"{' and '.join(clashing)} would write to the same folder. Rename one, or run them "
            "with different --out folders."
        )
    inputs, failures = Inputs(method, options), 0
    for path in options.files:
        try:
            FileJob(path, method, parameters, inputs, options).execute()
        except WorkbenchError as error:
            failures += 1
            report_error(error if path.name in str(error) else f"{path}: {error}")
    return 0 if not failures else 2 if failures == len(options.files) else 1
