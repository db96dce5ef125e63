"""A small outside separator: `separator.py INPUT OUTPUT BEHAVIOUR [FLAG...]`.

It uses only the standard library, so that it starts quickly. Each run adds a line of JSON to the
file that SEPARATOR_LOG names.
"""

import json
import os
import struct
import subprocess
import sys
import time
from array import array


def read(path):
    with open(path, "rb") as file:  # noqa: PTH123
        content = file.read()
    channels, rate = struct.unpack_from("<HI", content, content.index(b"fmt ") + 10)
    return array("f", content[content.index(b"data") + 8 :]), rate, channels


def write(path, samples, rate, channels):
    data = array("f", samples).tobytes()
    shape = struct.pack("<IHHIIHH", 16, 3, channels, rate, 4 * rate * channels, 4 * channels, 32)
    with open(path, "wb") as file:  # noqa: PTH123
        file.write(b"RIFF" + struct.pack("<I", 36 + len(data)) + b"WAVEfmt " + shape)
        file.write(b"data" + struct.pack("<I", len(data)) + data)


def main(source, folder, behaviour, *flags):
    samples, rate, channels = read(source)
    pids, shares = [os.getpid()], {"voice": 0.5, "band": 0.25}
    if behaviour == "hang":  # with one child in its own group, and one that has left it
        for detached in (False, True):
            sleep = [sys.executable, "-S", "-c", "import time; time.sleep(100)"]
            pids.append(subprocess.Popen(sleep, start_new_session=detached).pid)
        write(os.environ["TMPDIR"] + "/litter", [], rate, 1)
    with open(os.environ["SEPARATOR_LOG"], "a") as log:  # noqa: PTH123
        print(json.dumps({"pids": pids, "flags": flags, "format": [rate, channels]}), file=log)
    print("Loading\n\x1b[32m 40%|####\r", end="")
    if behaviour == "hang":
        time.sleep(100)
    elif behaviour == "fail":
        sys.exit("chatter\n" * 20_000 + "The model is missing")
    elif behaviour == "nothing":
        shares = {}
    elif behaviour == "short":
        samples = samples[: len(samples) // channels // 2 * channels]
    elif behaviour == "mono at half the rate":
        samples, rate, channels = samples[:: 2 * channels], rate // 2, 1
    elif behaviour == "exact":
        shares = {"input_(Voice)_net": 0.5, "input_(Choir)_net": 0.5}
    elif behaviour == "demucs":
        shares = {"vocals": 1.5, "drums": 0.25, "bass": -1, "other": 0.125}
    for name, share in shares.items():
        stem = [share * sample for sample in samples]
        if behaviour == "demucs":  # which clips even float
            stem = [max(min(sample, 1), -1) for sample in stem]
        write(f"{folder}/{name}.wav", stem, rate, channels)


if __name__ == "__main__":
    main(*sys.argv[1:])
