"""Finding where the spectrum ends, and adding the band above it."""

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.repair import bands
from workbench.core.repair.patches import NO_PATCHES, Patches
from workbench.core.repair.runs import (
    without,
)
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.methods.hints import Example
from workbench.methods.method import staged
from workbench.methods.repair.repairer import NOTHING_MARKED, FindSteps, Repairer
from workbench.methods.repair.result import Found

_LOWEST_SET_CUTOFF = 500
_FULL_BAND_RATE = 44_100  # lower rates have no room for all of the treble


class Extender(Repairer):
    """Marks say where the band is missing. The rest, if it has the band, is an example."""

    why_nothing_found = (
        "the spectrum does not end early, at a cliff between 1.5 and 17 kHz. Set the cut-off to "
        "extend it regardless"
    )

    @property
    def _examples(self) -> list[Example]:
        return [hint for hint in self.job.hints if isinstance(hint, Example)]

    @property
    def key(self) -> str:
        examples = [(each.name, each.signal.frames) for each in self._examples]
        return f"{super().key} {examples} {self.marked.tolist()} {self.rejected_spans.tolist()}"

    def find(self, earlier: Found) -> FindSteps:
        signal, settings = self.job.signal, self.job.parameters
        if not settings.extend:
            self.why_nothing_found = NOTHING_MARKED
            return Found(self.key)
        highest = 0.47 * signal.rate
        if settings.cutoff and not _LOWEST_SET_CUTOFF <= settings.cutoff <= highest:
            raise WorkbenchError(
                f"At this sample rate the cut-off must be from {_LOWEST_SET_CUTOFF} to "
                f"{highest:.0f} Hz, not {settings.cutoff:g}. Use 0 to have it found."
            )
        if settings.cutoff >= bands.TOP:
            self.notices.append(
                f"No band is added above {bands.TOP:.0f} Hz. The audio is unchanged."
            )
            return Found(self.key)
        whole = np.array([[0, signal.frames]])
        wanted = self.marked if len(self.marked) else whole
        lacking = without(wanted, self.rejected_spans)
        steps = bands.sampled_magnitudes(signal, (lacking if len(lacking) else wanted).tolist())
        own = yield from staged(steps, "Finding the cut-off", 0, 0.1)
        cutoff = settings.cutoff or bands.find_cutoff(own, signal.rate)
        if cutoff is None and own.any() and signal.rate < _FULL_BAND_RATE:
            self.why_nothing_found = (
                f"the audio fills its band, which ends at {signal.rate / 2:g} Hz. Stems keep the "
                "input's sample rate, so resample the file to a higher one first, such as 48 kHz"
            )
        if cutoff is None or not own.any():
            return Found(self.key)

        takes = [(each.signal, [[0, each.signal.frames]]) for each in self._examples]
        examples = []
        for take, parts in [*takes, (signal, without(whole, lacking).tolist())]:
            frames = yield from staged(
                bands.sampled_magnitudes(take, parts), "Reading examples", 0.1, 0.1
            )
            examples.append((frames, take.rate))
        extension = bands.BandPredictor(cutoff, signal.rate, own)
        learned = yield from staged(extension.learn(examples), "Learning", 0.1, 0.2)
        if takes and not learned:
            self.notices.append(f"No example reaches well past {cutoff:.0f} Hz, so none was used.")
        band = yield from staged(extension.band(signal, self.job.allocate), "Extending", 0.2, 0.9)
        self.notices.append(f"The band above {cutoff:.0f} Hz is a plausible guess, not recovered.")
        return Found(self.key, band=band, band_spans=lacking)

    def fill_marked(self, signal: Signal, found: Found, earlier: Patches) -> Steps[Patches]:
        if self.job.parameters.extend:
            return NO_PATCHES
        return (yield from super().fill_marked(signal, found, earlier))
