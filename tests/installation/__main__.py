"""Installs the last commit as users do, each time in a clean environment outside the checkout.

    uv run python -m tests.installation OLDEST_PYTHON NEWEST_PYTHON

The oldest gets a wheel with the lowest versions that pyproject.toml allows, and the newest gets a
git URL with the highest. It needs uv, git and a package index, so it is not part of the tests.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.e2e.desktop import ROOT, on_desktop
from tests.scenes import tones, write


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def check(folder, python, *requirement):
    environment = Path(tempfile.mkdtemp(dir=folder))
    run("uv", "venv", "--quiet", "--python", python, environment, cwd=folder)
    run("uv", "pip", "install", "--quiet", "--python", environment, *requirement, cwd=folder)
    take = write(environment / "take.wav", tones().sum(axis=0))
    run(environment / "bin/workbench", "run", "nmf", take, "--out", environment, cwd=folder)
    probe = shutil.copy(Path(__file__).with_name("probe.py"), environment)
    on_desktop(environment / "bin/python", "-I", probe, check=True)


def main(oldest, newest):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WORKBENCH_HOME"] = folder
        run("git", "clone", "--quiet", ROOT, "clone", cwd=folder)
        run("uv", "build", "--quiet", "--out-dir", "dist", "clone", cwd=folder)
        wheel = next(Path(folder, "dist").glob("*.whl"))
        # uv lowers only what it is asked for directly, which a wheel's needs are not.
        check(folder, oldest, "--resolution=lowest-direct", "-r", "clone/pyproject.toml", wheel)
        check(folder, newest, f"git+{ROOT.as_uri()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
