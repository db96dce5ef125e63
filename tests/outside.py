"""Commands that run `separator.py`, and what became of their runs."""

import json
import sys
from pathlib import Path

import psutil

from workbench.audio.folders import scratch_folder
from workbench.document.outside.commands import save_command

SCRIPT = Path(__file__).with_name("separator.py")


def words(behaviour="plain"):
    return [sys.executable, "-S", str(SCRIPT), "{input}", "{output}", behaviour]


class Separator:
    def __init__(self, folder, monkeypatch):
        self._log = folder / "runs.log"
        self._log.touch()
        monkeypatch.setenv("SEPARATOR_LOG", str(self._log))

    def add(self, behaviour="plain", name="mine"):
        save_command(name, words(behaviour))

    @property
    def runs(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def left_behind(self):
        """Its processes that still run, and its temporary folders."""
        pids = [pid for run in self.runs for pid in run["pids"]]
        return [*filter(_is_alive, pids), *scratch_folder().glob("run-*")]


def _is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
