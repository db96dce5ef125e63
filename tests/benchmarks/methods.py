"""Every method at its defaults, through each interface, as one Markdown table for each length.

    uv run python -m tests.benchmarks.methods --seconds 5 180 --through command api window

`timing_inputs` has the audio. Up to 3 min, a command or a call is timed twice and the better run
counts. A length that is ten times the one before also gets the ratio of the commands' times.
"""

import argparse
import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile

from tests.benchmarks.report import best_times
from tests.benchmarks.timing_inputs import inputs_of
from tests.e2e.desktop import on_desktop
from workbench import Session
from workbench.methods import METHODS

NAMES = [method.name for method in METHODS if not method.is_outside]
COLUMNS = {  # each figure's heading and format
    "command": ("`workbench run`, s", ".1f"),
    "ratio": ("relative to a tenth of the length", ".1f"),
    "memory": ("its memory, GB", ".2f"),
    "api": ("Python, s", ".1f"),
    "playable": ("Run to playable, s", ".2f"),
    "complete": ("to complete, s", ".1f"),
    "stall": ("longest stall, ms", ".0f"),
    "stall_cpu": ("the same in CPU time, ms", ".0f"),
    "export": ("export, s", ".1f"),
}
# A child's peak memory starts from its parent's, so a small process starts the command.
MEASURED = """import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, time.perf_counter() - began, usage.ru_maxrss / 1e6)"""


def by_command(method, inputs, rounds):
    """From start-up to stems and session on disk."""
    out, runs = inputs.audio.with_name("out"), []
    command = [sys.executable, "-m", "workbench", "run", method, inputs.audio, "--out", out]
    for flag, path in zip(("--hints", "--reference", "--stem"), inputs[1:], strict=True):
        command += [flag, path] if path else []
    for _ in range(rounds):
        ended = subprocess.run([sys.executable, "-c", MEASURED, *command], capture_output=True)
        shutil.rmtree(out, ignore_errors=True)
        status, *figures = map(float, ended.stdout.splitlines()[-1].split())
        if status:
            print(method, ended.stderr.decode(), file=sys.stderr)
            return {}
        runs.append(figures)
    return dict(zip(("command", "memory"), min(runs), strict=True))


def by_api(method, inputs, rounds):
    """From samples to all stems, in memory."""
    samples, rate = soundfile.read(inputs.audio, dtype="float32")
    references = [inputs.reference] if inputs.reference else []

    def separate():
        session = Session.from_samples(samples, rate)
        step = session.add(method, references=references, stems=inputs.stem and {"a": inputs.stem})
        if inputs.labels:
            step.import_labels(inputs.labels)
        session.stems()

    return {"api": best_times(separate, rounds=rounds)[0]}


def by_window(methods, folder, seconds):
    """One window runs all the methods in turn."""
    command = sys.executable, "-m", "tests.benchmarks.method_in_window", folder, str(seconds)
    ended = on_desktop(*command, *methods, screen="1920x1080", stdout=subprocess.PIPE, text=True)
    return dict(json.loads(line) for line in ended.stdout.splitlines())


def measure(methods, interfaces, folder, seconds):
    rounds, figures = 2 if seconds <= 180 else 1, {method: {} for method in methods}
    for method in methods:
        inputs = inputs_of(method, folder, seconds)
        os.sync()  # or writing the input would slow the method's own writing
        for interface, timer in (("command", by_command), ("api", by_api)):
            if interface in interfaces:
                figures[method] |= timer(method, inputs, rounds)
                print(seconds, method, figures[method], file=sys.stderr)
    if "window" in interfaces:
        for method, own in by_window(methods, folder, seconds).items():
            figures[method] |= own
    return figures


def print_table(figures):
    keys = [key for key in COLUMNS if any(key in own for own in figures.values())]
    print("| method | " + " | ".join(COLUMNS[key][0] for key in keys) + " |")
    print("|---" * (len(keys) + 1) + "|")
    for method, own in figures.items():
        cells = (format(own[key], COLUMNS[key][1]) if key in own else "–" for key in keys)
        print(f"| `{method}` | " + " | ".join(cells) + " |", flush=True)


def main():
    parser, interfaces = argparse.ArgumentParser(description=__doc__), ["command", "api", "window"]
    parser.add_argument("--seconds", type=int, nargs="+", default=[5, 180, 360, 3600])
    parser.add_argument("--through", nargs="+", choices=interfaces, default=interfaces)
    parser.add_argument("--methods", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--folder", help="keeps the input files from one run to the next")
    options, tables = parser.parse_args(), {}
    logging.disable()  # the methods' notes
    with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_HOME"]:
        folder = Path(options.folder or os.environ["WORKBENCH_HOME"]).resolve()
        folder.mkdir(exist_ok=True)
        for seconds in options.seconds:
            began = time.perf_counter()
            tables[seconds] = measure(options.methods, options.through, folder, seconds)
            for method, tenth in tables.get(seconds / 10, {}).items():
                if "command" in tenth and "command" in (own := tables[seconds][method]):
                    own["ratio"] = own["command"] / tenth["command"]
            print(f"\n{seconds} s of stereo (measured in {time.perf_counter() - began:.0f} s)\n")
            print_table(tables[seconds])


if __name__ == "__main__":
    main()
