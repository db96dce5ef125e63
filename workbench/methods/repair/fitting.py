"""What all repairs share: what the method finds, less what is rejected, plus what is marked.

What is found does not depend on marks, so a refit after rejecting or adding one is immediate.
"""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.repair import boxes
from workbench.core.repair.patches import NO_PATCHES, Patches
from workbench.core.repair.runs import in_order, merged, on_channel
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.methods.hints import Box
from workbench.methods.method import Outcome, Progress, Solving, staged
from workbench.methods.repair.family import REMOVED, RESTORED
from workbench.methods.repair.repairer import Repairer
from workbench.methods.repair.result import Found, Layers, RepairResult, Restored


def solve(repairer: Repairer) -> Solving:
    job, previous = repairer.job, repairer.job.previous
    earlier = Layers(Found())
    if previous and not previous.extend and isinstance(previous.result, RepairResult):
        earlier = previous.result.layers
    found = earlier.found
    if found.key == repairer.key:
        repairer.notices += found.notices
    else:
        found = replace((yield from repairer.find(found)), notices=tuple(repairer.notices))
        earlier = Layers(found)

    layers = Layers(found)
    steps = repairer.fill_marked(Restored(job.signal, layers), found, earlier.marked)
    layers = replace(layers, marked=(yield from staged(steps, "Filling marks", 0.9, 0.95)))
    layers = yield from _with_boxes(repairer, layers, earlier)
    result = RepairResult(job.signal, replace(layers, rejected=repairer.spared))
    notices = repairer.notices
    if not len(result.repairs) and not notices:
        notices = [f"Nothing found: {repairer.nothing}. The audio is unchanged."]
    return Outcome(result, previous.owners if previous else (RESTORED, REMOVED), tuple(notices))


def _with_boxes(
    repairer: Repairer, layers: Layers, earlier: Layers
) -> Generator[Progress, None, Layers]:
    signal, rows = repairer.job.signal, []
    for box in repairer.job.hints:
        if isinstance(box, Box) and box.source == REMOVED:
            start, stop = repairer.frames_of(box)
            if stop - start > boxes.LONGEST_SECONDS * signal.rate:
                repairer.notices.append(
                    f"A box of {box.stop - box.start:.3g} s is too long to repair and was left as "
                    f"it is. Draw boxes of up to {boxes.LONGEST_SECONDS:g} s."
                )
            elif start < stop and box.low < min(box.high, signal.rate / 2):
                rows.append((start, stop, box.low, min(box.high, signal.rate / 2)))
    table = np.array(sorted(rows), float).reshape(-1, 4)
    if np.array_equal(table, earlier.boxes) and np.array_equal(
        layers.marked.runs, earlier.marked.runs
    ):
        return replace(layers, boxed=earlier.boxed, boxes=table)
    steps = _fill_boxes(Restored(signal, layers), table)
    boxed = yield from staged(steps, "Repairing boxes", 0.95, 1)
    return replace(layers, boxed=boxed, boxes=table)


def _fill_boxes(signal: Signal, table: Floats) -> Steps[Patches]:
    """Boxes that overlap in time are repaired one after another, in the same samples."""
    spans, context = (
        merged(table[:, :2].astype(np.int64)),
        round(boxes.CONTEXT_SECONDS * signal.rate),
    )
    values = [NO_PATCHES.values]
    for index, (begin, end) in enumerate(spans.tolist()):
        first = max(begin - context, 0)
        samples = signal.read(first, min(end + context, signal.frames)).copy()
        for start, stop, low, high in table[(begin <= table[:, 0]) & (table[:, 0] < end)]:
            own = slice(int(start) - first, int(stop) - first)
            steps = boxes.fill_box(samples, signal.rate, own.start, own.stop, low, high)
            samples[own] = yield from portion(steps, index / len(spans), (index + 1) / len(spans))
        values.append(samples[begin - first : end - first].T.ravel())
    runs = in_order([on_channel(spans, channel) for channel in range(signal.channels)])
    return Patches(runs, np.concatenate(values))
