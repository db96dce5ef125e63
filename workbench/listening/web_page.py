"""A listening test as one HTML file: the page of resources/listening, its plan, and its audio."""

import base64
import io
import json
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
import soundfile

from workbench.audio.transport import DIP_SECONDS
from workbench.core.errors import WorkbenchError, explained
from workbench.core.formatting import frequency_text
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.document.io.files import replacing
from workbench.listening import formats, wording
from workbench.listening.archive import ListeningTest, StimuliByItem
from workbench.listening.briefing import LONGEST_LINE
from workbench.listening.padding import padded
from workbench.listening.results_file import about_test

LARGEST_BYTES = 500_000_000  # a browser holds all of it in memory
_RATES = 8000, 96000  # the range that Web Audio requires every browser to play
_SCRIPTS = (
    "common", "stimuli", "player", "transport", "rating", "abx", "sitting", "questions", "main",
)  # fmt: skip
_FULL_SCALE = 1 << 23


def write_page(test: ListeningTest, audio: StimuliByItem) -> Steps[None]:
    """An existing file is replaced only by a complete one."""
    for item in test.items:
        if not _RATES[0] <= item.rate <= _RATES[1]:
            raise WorkbenchError(
                f"{item.name} is at {frequency_text(item.rate)}, and browsers are sure to play "
                f"only {' to '.join(map(frequency_text, _RATES))}. Resample its files, or save "
                f"the test as {formats.TEST_SUFFIX}."
            )
    sounds = [[padded(s, formats.SHORTEST_LOOP_SECONDS) for s in own] for own in audio.values()]
    total, done = sum(each.frames * each.channels for own in sounds for each in own), 0
    with explained(f"Cannot save {test.path}"), replacing(test.path) as file:
        file.write(_page(_plan(test, [own[0].frames for own in sounds])).encode())
        for own in sounds:
            for signal in own:
                encoded = base64.b64encode(_flac(signal))
                file.write(b'<script class="audio" type="text/plain">%s</script>\n' % encoded)
                done += signal.frames * signal.channels
                if file.tell() > LARGEST_BYTES:
                    raise WorkbenchError(
                        f"The page would take about {file.tell() * total / done / 1e6:,.0f} MB, "
                        f"and the limit is {LARGEST_BYTES / 1e6:,.0f} MB. Use shorter excerpts or "
                        "fewer conditions, or divide the items between several tests."
                    )
                yield done / total
            file.write(b"<script>stimuli.collect()</script>\n")
        file.write(b"</body>\n</html>\n")


def _plan(test: ListeningTest, lengths: list[int]) -> dict[str, Any]:
    """All that the page's scripts know of the test."""
    items = [
        asdict(item) | {"frames": frames, "fade": round(DIP_SECONDS * item.rate)}
        for item, frames in zip(test.items, lengths, strict=True)
    ]
    return asdict(test.briefing) | {
        "id": test.id,
        "title": test.title,
        "items": items,
        "trials": test.trials,
        "about": wording.about(test),
        "task": wording.task(test),
        "training": wording.TRAINING,
        "shortest_loop": formats.SHORTEST_LOOP_SECONDS,
        "longest_answer": LONGEST_LINE,
        "suffix": formats.RESULTS_SUFFIX,
        "results": formats.stamped(formats.RESULTS_FORMAT, about_test(test)),
    }


def _page(plan: dict[str, Any]) -> str:
    """The organiser's text enters only within the Base64 of the plan, so none can be markup."""
    dark = f"@media (prefers-color-scheme: dark) {{ {_colours('dark')} }}"
    scripts = (f"<script>\n{_resource(f'listening/{name}.js')}</script>" for name in _SCRIPTS)
    return Template(_resource("listening/page.html")).substitute(
        style="\n".join([_colours("light"), dark, _resource("listening/page.css")]),
        plan=base64.b64encode(json.dumps(plan).encode()).decode(),
        scripts="\n".join(scripts),
    )


def _colours(theme: str) -> str:
    colours = json.loads(_resource(f"themes/{theme}.json"))
    variables = "".join(f"--{name}: {value}; " for name, value in colours.items())
    return f":root {{ color-scheme: {theme}; {variables}}}"


def _resource(name: str) -> str:
    return (files("workbench.resources") / name).read_text("utf-8")


def _flac(signal: Signal) -> bytes:
    """In 24 bits, rounded here so that audio which came in 16 or 24 bits stays exact."""
    steps = np.rint(signal.read(0, signal.frames) * _FULL_SCALE)
    samples = steps.clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int32) << 8
    with io.BytesIO() as file:
        soundfile.write(file, samples, signal.rate, "PCM_24", format="FLAC")
        return file.getvalue()
