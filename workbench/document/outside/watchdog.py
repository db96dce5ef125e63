"""A process that cleans up after a command, even if the program that started it is killed.

It is run as a script, with the command's folder as its argument. Each line of its input is the id
of the process that is now running, or 0. When the input ends, it kills that process and removes
the folder. The system closes the pipe however the program ends.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress

import psutil


def kill_tree(pid: int) -> None:
    """Kill a process that leads its own group, with all its descendants."""
    family: list[psutil.Process] = []
    with suppress(psutil.Error):  # it may have ended
        leader = psutil.Process(pid)
        family = [leader, *leader.children(recursive=True)]
    if sys.platform != "win32":  # the group also has those whose parent has ended
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    for process in family:
        with suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a scheduler sends it to every process of a job
    if running := int(["0", *sys.stdin][-1]):
        kill_tree(running)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
