"""Running a program in a temporary folder, with progress, so that nothing outlives the job."""

import os
import re
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, TimeoutExpired
from typing import IO, Self

from workbench.audio.folders import scratch_folder
from workbench.core.errors import WorkbenchError, explained
from workbench.core.steps import Steps
from workbench.document.outside import watchdog

_POLL_SECONDS = 0.05
_KEPT_BYTES = 1 << 13  # of the end of the output
_SHOWN_LINES, _SHOWN_CHARACTERS = 5, 600
_PERCENTAGE = re.compile(r"(?<![\d.,])(100|\d?\d)(?:[.,]\d+)? ?%")
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0e-\x1f]")


class CommandFolder:
    """A `folder` for a command to run in. Leaving the block, or dying in it, removes the folder."""

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="run-", dir=scratch_folder())).absolute()
        self._watchdog = Popen(
            [sys.executable, "-P", watchdog.__file__, self.folder],
            bufsize=0,
            stdin=PIPE,
            stdout=DEVNULL,
            start_new_session=True,  # out of reach of the terminal's Ctrl+C
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.communicate()

    def run(self, name: str, words: Sequence[str]) -> Steps[str]:
        """Returns the end of its output, to follow a message. Closing the job kills the program."""
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.folder))
        with explained(f"Cannot start {words[0]}"):
            process = Popen(
                words,
                bufsize=0,
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=STDOUT,
                cwd=self.folder,
                env=os.environ | temporary | {"PYTHONUNBUFFERED": "1"},
                start_new_session=True,
            )
        try:
            self._watch(process.pid)
            assert process.stdout
            output = _Output(process.stdout)
            while process.returncode is None:
                yield output.fraction
                with suppress(TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        finally:
            watchdog.kill_tree(process.pid)
            self._watch(0)
            process.wait()
        if (code := process.returncode) == 0:
            return output.ending()
        how = f"failed with status {code}" if code > 0 else f"was ended by signal {-code}"
        raise WorkbenchError(f"The command “{name}” {how}.{output.ending()}")

    def _watch(self, pid: int) -> None:
        assert self._watchdog.stdin
        self._watchdog.stdin.write(b"%d\n" % pid)


class _Output(threading.Thread):
    """Reads all that a program prints, so that it never waits. It keeps only the end."""

    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._pipe, self._tail = pipe, b""
        self.fraction = 0.0  # from the last percentage
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read(1 << 16):
                self._tail = (self._tail + chunk)[-_KEPT_BYTES:]
                if found := _PERCENTAGE.findall(self._text()):
                    self.fraction = int(found[-1]) / 100

    def _text(self) -> str:
        return _TERMINAL_CODES.sub("", self._tail.decode(errors="replace"))

    def ending(self) -> str:
        self.join(1)  # a process that has detached itself may hold the pipe open
        lines = [line.strip() for line in self._text().splitlines() if line.strip()]
        text = "\n".join(lines[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:]
        return f" Its output ends:\n{text}" if text else ""
