"""Compiles, at low priority, all kernels that the cache lacks. It goes on where it last stopped."""

import os
import sqlite3
import sys
import threading
from contextlib import closing, suppress

import psutil

from workbench.audio.kernel_cache import kernels_folder
from workbench.core.errors import WorkbenchError
from workbench.document.precompiling import process

_PATIENCE_SECONDS = 3600


def main() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    if process.WITH_PARENT in sys.argv:
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    compile_missing()


def compile_missing() -> None:
    kernels_folder().mkdir(parents=True, exist_ok=True)
    # A second process sleeps here. SQLite's lock works on every system, and ends with its holder.
    with closing(sqlite3.connect(kernels_folder() / "lock", timeout=_PATIENCE_SECONDS)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        for trial in process.TRIALS:
            if not process.is_compiled(trial):
                from workbench.document.precompiling.trial_runs import run_trial

                with suppress(WorkbenchError):  # the job that needs it will tell the user
                    run_trial(trial)
                process.note_compiled(trial)
                if not process.is_compiled(trial):  # the cache cannot be written
                    return


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__" and process.is_allowed():
    main()
