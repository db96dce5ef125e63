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

import numpy as np
import soundfile

from tests.e2e.desktop import ROOT, on_desktop
from tests.scenes import tones, write


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def check_resources(clone, environment):
    package = next(environment.glob("lib/*/site-packages/workbench"))
    for folder in ("docs", "resources", "sessions"):
        for file in filter(Path.is_file, (clone / folder).rglob("*")):
            assert (package / file.relative_to(clone)).read_bytes() == file.read_bytes(), file


def check_methods(environment):
    """Each writes stems that sum to the recording."""
    samples = tones(seconds=2).sum(axis=0)
    take = write(environment / "take.wav", samples)
    for method, least_stems in (("nmf", 2), ("song", 4), ("denoise", 2)):
        out = environment / method
        run(environment / "bin/workbench", "run", method, take, "--out", out, cwd=environment)
        stems = [soundfile.read(path)[0] for path in out.rglob("*.wav")]
        assert len(stems) >= least_stems, method
        np.testing.assert_allclose(sum(stems), samples, atol=1e-4, err_msg=method)


def check(folder, python, *requirement):
    environment = Path(tempfile.mkdtemp(dir=folder))
    run("uv", "venv", "--quiet", "--python", python, environment, cwd=folder)
    run("uv", "pip", "install", "--quiet", "--python", environment, *requirement, cwd=folder)
    check_resources(Path(folder, "clone"), environment)
    check_methods(environment)
    probe = shutil.copy(Path(folder, "clone/tests/installation/probe.py"), environment)
    on_desktop(environment / "bin/python", "-I", probe, check=True)


def main(oldest, newest):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WORKBENCH_HOME"] = folder
        os.environ.pop("PYTHONPATH", None)  # which could lead back to the checkout
        run("git", "clone", "--quiet", ROOT, "clone", cwd=folder)
        run("uv", "build", "--quiet", "--out-dir", "dist", "clone", cwd=folder)
        wheel = next(Path(folder, "dist").glob("*.whl"))
        # uv lowers only what it is asked for directly, which a wheel's needs are not.
        check(folder, oldest, "--resolution=lowest-direct", "-r", "clone/pyproject.toml", wheel)
        check(folder, newest, f"git+{ROOT.as_uri()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
