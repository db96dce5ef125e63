"""The `workbench` command. Heavy modules load only once a command needs them."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from workbench.cli import export, listening, methods, run, score, sounds
from workbench.cli.output import report_error
from workbench.core.errors import WorkbenchError

_COMMANDS = {
    "methods": methods,
    "run": run,
    "export": export,
    "score": score,
    "test": listening,
    "sounds": sounds,
}


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0, 1 if only some files failed, 2 for an error, 130 if interrupted."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if not arguments or not (arguments[0] in _COMMANDS or arguments[0].startswith("-")):
            return _open_window(arguments)
        if arguments[0] == "run" and any(each.startswith("--recipe") for each in arguments):
            arguments = ["run", run.RECIPE, *arguments[1:]]
        options = _parser().parse_args(arguments)
        return _COMMANDS[options.command].execute(options)
    except WorkbenchError as error:
        report_error(error)
        return 2
    except MemoryError:
        report_error("There is not enough memory for this job.")
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="workbench",
        usage="workbench [FILE | SESSION]\n       workbench COMMAND ...",
        description="Take a recording apart, group the parts by ear, export the stems. "
        "Without a command it opens the window.",
    )
    parser.add_argument("--version", action="version", version=version("separation-workbench"))
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", required=True, prog="workbench"
    )
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").splitlines()[0]
        module.configure(commands.add_parser(name, help=summary, description=summary))
    return parser


def _open_window(arguments: Sequence[str]) -> int:
    paths = [Path(argument) for argument in arguments]
    for path in paths:
        if not path.exists():
            raise WorkbenchError(f"There is no file or command {path}. See workbench --help.")
    from workbench.gui.display_check import require_display

    require_display()
    from workbench.gui.application import launch

    return launch(paths)
