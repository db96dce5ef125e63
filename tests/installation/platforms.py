"""Checks that the least systems in the README get wheels, with uv's dry runs. Nothing is run.

    uv run python -m tests.installation.platforms [PYTHON_VERSION...]

It needs uv and a package index, so it is not part of the tests.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Each system, as uv's platform and the macOS version, and whether uv.lock serves it too.
SYSTEMS = {
    "Linux, x86-64, glibc 2.28": ("x86_64-manylinux_2_28", "", False),
    "Linux, x86-64, glibc 2.34": ("x86_64-manylinux_2_34", "", True),
    "Linux, ARM, glibc 2.31": ("aarch64-manylinux_2_31", "", True),
    "macOS 13, Intel": ("x86_64-apple-darwin", "13.0", True),
    "macOS 14, Apple silicon": ("aarch64-apple-darwin", "14.0", True),
    "Windows, x86-64": ("x86_64-pc-windows-msvc", "", True),
}


def uv(*arguments, macos="", requirements=None):
    """What it prints, or None if it fails. Like pip, it ignores the [tool.uv] table."""
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
    done = subprocess.run(
        ["uv", "--quiet", "--no-config", *arguments],
        input=requirements,
        stdout=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        env=environment,
    )
    return None if done.returncode else done.stdout


def gets_wheels(source, python, platform, macos, requirements=None):
    """pip builds a newer release before it takes an older wheel, so both ways must agree."""
    command = ["pip", "compile", source, "--no-header", "--no-annotate"]
    command += ["--python", sys.executable]  # or uv searches for one each time
    command += ["--python-version", python, "--python-platform", platform]
    wheels, newest = (
        uv(*command, *flags, macos=macos, requirements=requirements)
        for flags in (["--only-binary", ":all:"], [])
    )
    return wheels is not None and wheels == newest


def main(pythons):
    locked = uv("export", "--frozen", "--no-hashes", "--no-emit-project")
    assert locked
    failed = False
    for name, (platform, macos, is_locked) in SYSTEMS.items():
        for python in pythons:
            results = {"pip": gets_wheels("pyproject.toml", python, platform, macos)}
            if is_locked:
                results["uv.lock"] = gets_wheels("-", python, platform, macos, locked)
            verdicts = (f"{way} {'ok' if ok else 'FAILS'}" for way, ok in results.items())
            print(f"{name}, Python {python}: {', '.join(verdicts)}", flush=True)
            failed |= not all(results.values())
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["3.11", "3.12", "3.13", "3.14"]))
