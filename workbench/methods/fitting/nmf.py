"""NMF on audio: learn on a sample, extend to the whole, group."""

from collections.abc import Generator
from functools import partial

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.factorization.nmf import (
    FLOOR,
    Factorization,
    NmfSolver,
    NmfState,
    fit_activations,
)
from workbench.core.steps import relay
from workbench.methods.fitting.sample import Sample, analysis, take_sample
from workbench.methods.grouping import automatic_owners
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.nmf import NmfParameters
from workbench.methods.pictures import Cost, Factors, Pictures, Replay
from workbench.methods.results.factors import FactorResult, factor_pictures

_IS_FLOOR = 1e-3  # keeps Itakura-Saito from spending components on what nobody hears


def solve(job: Job[NmfParameters]) -> Solving:
    settings, previous = job.parameters, job.previous
    stft = analysis(settings.window, settings.overlap, job.signal.rate)
    frames = stft.frame_count(job.signal.frames)
    if settings.components > frames:
        raise WorkbenchError(
            f"{job.signal.seconds:.3g} s of audio gives {frames} analysis frames, too few for "
            f"{settings.components} components. Use at most {frames}, or a shorter window."
        )
    power, floor = (2, _IS_FLOOR) if settings.divergence == "is" else (1, FLOOR)
    sample = yield from staged(take_sample(job.signal, stft, power), "Analysing", 0, 0.1)
    # Extending costs about a quarter as much per frame as learning does.
    learned = 0.1 + 0.9 / (1 + (0 if sample.whole else frames / len(sample.frames) / 4))

    h: Floats | None = None
    if previous and previous.extend and isinstance(previous.result, FactorResult):
        w, costs, replay, learned = previous.result.w, previous.result.costs, None, 0.1
    else:
        fit, replay = yield from _learn(sample, settings, floor, learned)
        w, costs, h = fit.w, fit.costs, fit.h if sample.whole else None
    if h is None:
        steps = sample.over_the_whole(
            lambda v, *_: fit_activations(v, w, settings.divergence, floor), w.shape[1]
        )
        h = yield from staged(steps, "Applying to the whole", learned, 1)
    result = FactorResult(
        job.signal, stft, w, h, power=power, scale=sample.scale, costs=costs, replay=replay
    )
    return Outcome(
        result, previous.owners if previous else automatic_owners(result, settings.sources)
    )


def _learn(
    sample: Sample, settings: NmfParameters, floor: float, end: float
) -> Generator[Progress, None, tuple[Factorization, Replay]]:
    solver = NmfSolver(
        sample.v,
        settings.components,
        settings.divergence,
        settings.iterations,
        settings.seed,
        start=settings.start,
        accelerated=settings.updates == "accelerated",
        floor=floor,
    )
    schedule, snapshots = Replay.schedule(settings.iterations), {}

    def factors(state: NmfState) -> Factors:
        fit = state.factorization()
        h = sample.spread(fit.h)
        return factor_pictures(fit.w, h, sample.power, sample.stft, sample.signal.rate)

    def pictures(state: NmfState) -> Pictures:
        return Pictures(factors(state), Cost.of(np.array(state.costs)))

    def report(done: float) -> Progress:
        state = solver.state
        if state.iteration in schedule:
            snapshots[state.iteration] = Replay.shrunk(factors(state))
        stage = f"Iteration {state.iteration} of {settings.iterations}"
        return Progress(0.1 + (end - 0.1) * done, stage, partial(pictures, state))

    fit = yield from relay(solver.steps(), report)
    return fit, Replay.of(snapshots)
