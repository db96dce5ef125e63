"""A fit as the user sees it: live pictures while it runs, and a replay afterwards."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.core.factorization.nmf import Factorization, NmfState, Solver
from workbench.core.steps import relay
from workbench.methods.factorization.result import factor_pictures
from workbench.methods.method import Progress
from workbench.methods.pictures import Cost, Factors, Pictures, Replay
from workbench.methods.training_spectrogram import TrainingSpectrogram

_PICTURE_SECONDS = 0.12  # drawing one takes the window about 13 ms, which the fit then lacks


class FitLog:
    """Records the solvers of one fit in turn, and numbers their iterations consecutively."""

    def __init__(self) -> None:
        self.costs: tuple[float, ...] = ()
        self._snapshots: dict[int, Factors] = {}

    @property
    def replay(self) -> Replay | None:
        return Replay.of(self._snapshots) if self._snapshots else None

    def run(
        self,
        solver: Solver,
        training: TrainingSpectrogram,
        iterations: int,
        low: float,
        high: float,
        *,
        brief: bool = False,
    ) -> Generator[Progress, None, Factorization]:
        """Run a solver as the part of the fit from `low` to `high`. `brief` keeps few snapshots."""
        earlier = self.costs
        before, total = len(earlier), len(earlier) + iterations
        schedule = {0, 1, 3, 9, iterations} if brief else Replay.schedule(iterations)

        def factors(state: NmfState) -> Factors:
            fit = state.factorization()
            h = training.on_timeline(fit.h)
            return factor_pictures(fit.w, h, training.power, training.stft, training.signal.rate)

        def pictures(state: NmfState) -> Pictures:
            cost = Cost.of(np.array(earlier + state.costs))
            if state.coarse:  # the cost is estimated from a smaller copy of the spectrogram
                cost = replace(cost, title="estimated cost")
            return Pictures(factors(state), cost)

        def report(done: float) -> Progress:
            state = solver.state
            if state.iteration in schedule:
                self._snapshots[before + state.iteration] = Replay.shrunk(factors(state))
            stage = f"Iteration {before + state.iteration} of {total}"
            fraction = low + (high - low) * done
            return Progress(fraction, stage, partial(pictures, state), _PICTURE_SECONDS)

        fit = yield from relay(solver.steps(), report)
        self.costs += solver.state.costs
        return fit
