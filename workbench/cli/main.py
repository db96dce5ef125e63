"""The `workbench` command. Nothing heavy loads until a command needs it."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from workbench import __version__
from workbench.cli.open_files import allow_many_files
from workbench.cli.options import Files
from workbench.cli.output import report_error
from workbench.core.errors import WorkbenchError

# Each command's module in this package, which has `configure` and `execute`, and its summary.
_COMMANDS = {
    "methods": ("methods", "list the methods"),
    "run": ("run", "separate or repair files and folders"),
    "export": ("export", "write the stems of a session's current version"),
    "arrays": ("arrays", "write a step's W, H, masks and costs as NPZ, MAT or CSV"),
    "score": ("score", "score stems against their references"),
    "evaluate": ("evaluate", "score methods over a folder of items"),
    "sounds": ("sounds", "list, save and delete learned sounds"),
    "commands": ("commands", "list, add and delete outside separators"),
    "test": ("listening", "build a listening test, or report on its results"),
    "lesson": ("lesson", "list the lessons, or write one's figures and results"),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 0, 1 if only some files failed, 2 for an error, 128 + N after signal N."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # The program has threads of its own, and BLAS's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack a name's letters
        is_unicode = sys.stdout.encoding.lower() in ("utf-8", "utf8")
        sys.stdout.reconfigure(errors="surrogateescape" if is_unicode else "backslashreplace")
    allow_many_files()
    try:
        if arguments and arguments[0] in _COMMANDS:
            with _terminating_as_interrupt():
                status = _execute(arguments[0], arguments[1:])
            sys.stdout.flush()
            return status
        return _open_window(_parser().parse_args(arguments).files)
    except WorkbenchError as error:
        report_error(error)
        return 2
    except MemoryError:
        report_error("There is not enough memory for this job.")
        return 2
    except KeyboardInterrupt as interrupt:
        return 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        return 141


@contextmanager
def _terminating_as_interrupt() -> Iterator[None]:
    """A scheduler's SIGTERM or a closed terminal ends a job as cleanly as Ctrl+C does."""

    def interrupt(number: int, _: object) -> None:
        raise KeyboardInterrupt(number)

    numbers = [signal.SIGTERM] if sys.platform == "win32" else [signal.SIGTERM, signal.SIGHUP]
    # `nohup` has SIGHUP ignored, and it must stay so.
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:9} {summary}" for name, (_, summary) in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="workbench",
        usage="workbench [FILE | SESSION]\n       workbench COMMAND ...",
        description="Take a recording apart, group the parts by ear, export the stems.\n"
        f"Without a command it opens the window.\n\ncommands (each has --help):\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", action=Files, nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=__version__)
    return parser


def _execute(command: str, arguments: Sequence[str]) -> int:
    # Searching numba's and scipy's modules for garbage, as they load and again at the exit, would
    # take a sixth of a short job's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    module = import_module(f"workbench.cli.{_COMMANDS[command][0]}")
    parser = argparse.ArgumentParser(prog=f"workbench {command}", description=module.__doc__)
    module.configure(parser)
    if command == "run" and any(each.startswith("--recipe") for each in arguments):
        arguments = [module.RECIPE, *arguments]
    return module.execute(parser.parse_args(arguments))


def _open_window(paths: Sequence[Path]) -> int:
    for path in paths:
        if not path.exists():
            raise WorkbenchError(f"There is no file or command {path}. See workbench --help.")
    from workbench.gui.app.display_check import require_display

    require_display()
    from workbench.gui.app.application import launch

    return launch(paths)
