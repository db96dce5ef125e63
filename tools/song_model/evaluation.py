"""Measures an exported model as the product runs it: through ONNX Runtime and `SongSplitter`."""

import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile

from workbench.core.arrays import Floats
from workbench.core.signal import ArraySignal
from workbench.core.song import STEMS
from workbench.core.song.splitter import Network, SongSplitter


def open_network(model: Path) -> Network:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def split(network: Network, mix: Floats, rate: int) -> Floats:
    splitter = SongSplitter(ArraySignal(mix, rate), network)
    spans = map(splitter.chunk_span, range(splitter.chunk_count))
    return np.concatenate([splitter.stems(*span) for span in spans], axis=1)


def _ratio_db(signal: Floats, error: Floats) -> float:
    energies = [np.square(audio, dtype=np.float64).sum() + 1e-12 for audio in (signal, error)]
    return float(10 * np.log10(energies[0] / energies[1]))


def score_songs(network: Network, folder: Path) -> dict[str, list[float]]:
    """SDRs for a folder of songs, each a folder of stems that sum to it.

    Each song is also split without its vocals, to see how silent that stem stays.
    """
    scores = defaultdict(list)
    for song in sorted(path for path in folder.iterdir() if path.is_dir()):
        stems = {}
        for path in sorted(song.iterdir()):
            stems[path.stem], rate = soundfile.read(path, dtype="float32", always_2d=True)
        for name, estimate in zip(STEMS, split(network, sum(stems.values()), rate), strict=True):
            if name in stems:
                scores[f"SDR of {name}"].append(_ratio_db(stems[name], stems[name] - estimate))
        backing = sum(audio for name, audio in stems.items() if name != "vocals")
        scores["instrumental over its vocals stem"].append(
            _ratio_db(backing, split(network, backing, rate)[0])
        )
    return scores


def evaluate(model: Path, folders: list[Path]) -> None:
    network = open_network(model)
    for folder in folders:
        for name, values in score_songs(network, folder).items():
            print(
                f"{folder.name}: {name}: mean {np.mean(values):.2f} dB, "
                f"lowest {min(values):.1f}, of {len(values)}"
            )
    noise = np.random.default_rng(0).standard_normal((180 * 44100, 2), np.float32)
    began = time.process_time()
    SongSplitter(ArraySignal(noise, 44100), network).stems(60 * 44100, 61 * 44100)
    first = time.process_time()
    split(network, noise, 44100)
    print(f"one chunk: {first - began:.2f} CPU s")
    print(f"3 min of stereo: {time.process_time() - first:.1f} CPU s")
