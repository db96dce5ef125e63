"""`evaluate` against mir_eval and pystoi: `python -m tests.benchmarks.evaluating`.

Times are CPU time. mir_eval gets the stems that `evaluate` wrote, already paired.
"""

import tempfile
import time
import warnings
from pathlib import Path

import mir_eval
import numpy as np
import pystoi
import soundfile

import workbench
from tests.corpus import CORPUS
from workbench.evaluation import item_job


def linked(folder, name, count):
    (folder / "items").mkdir()
    for item in sorted((CORPUS / name).iterdir())[:count]:
        (folder / "items" / item.name).symlink_to(item)
    return folder / "items"


def read(out, method, item, sources):
    paths = (out / "stems" / method / item / f"{source}.wav" for source in sources)
    return np.array([soundfile.read(path)[0] for path in paths])


def bss_eval(folder, name, count, methods):
    """The times are those of each method's scoring on each item, the baselines aside."""
    times, score_stems = [], item_job.score_stems

    def timed(*arguments):
        began = time.process_time()
        scored = yield from score_stems(*arguments)
        times.append(time.process_time() - began)
        return scored

    item_job.score_stems = timed
    rows = workbench.evaluate(linked(folder, name, count), methods, folder / "out", jobs=1)
    item_job.score_stems = score_stems
    ours, theirs, gap = np.reshape(times, (count, -1))[:, 1:-1].sum(), 0.0, 0.0
    for item, method in {(row["item"], row["method"]) for row in rows if row["method"] in methods}:
        own = [row for row in rows if (row["item"], row["method"]) == (item, method)]
        sources = [row["source"] for row in own]
        truth, stems = (read(folder / "out", m, item, sources) for m in ("reference", method))
        began = time.process_time()
        if truth.ndim == 2:
            figures = mir_eval.separation.bss_eval_sources(truth, stems, False)[:3]
        else:
            figures = np.array(mir_eval.separation.bss_eval_images(truth, stems, False))[[0, 2, 3]]
        theirs += time.process_time() - began
        gaps = abs(np.array([[row[key] for row in own] for key in ("sdr", "sir", "sar")]) - figures)
        print(f"  {item}, {method}: SDR, SIR and SAR within {gaps.max(axis=1)} dB")
        gap = max(gap, gaps.max())
    print(f"{name}: {ours:.2f} s, mir_eval {theirs:.1f} s ({theirs / ours:.0f}x), {gap:.1e} dB")


def stoi(folder):
    rows = workbench.evaluate(CORPUS / "pairs", "denoise", folder / "out")
    gaps = []
    for row in (row for row in rows if row["method"] == "denoise"):
        clean, kept = (
            read(folder / "out", method, row["item"], ["clean"])[0]
            for method in ("reference", "denoise")
        )
        gaps.append(abs(row["stoi"] - pystoi.stoi(clean, kept, 16000)))
    print(f"STOI of {len(gaps)} clips: within {max(gaps):.1e} of pystoi")


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    for job in (
        lambda folder: bss_eval(folder, "songs/bands", 3, ["song"]),
        lambda folder: bss_eval(folder, "songs/vocals", 2, ["song", "nmf"]),
        stoi,
    ):
        with tempfile.TemporaryDirectory() as folder:
            job(Path(folder))
