"""A duplicate takes over its model's names, colours, grouping and component numbers."""

from dataclasses import replace
from itertools import count

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.grouping.matching import cosines, match_components
from workbench.document.edits import regroup
from workbench.document.run import Run
from workbench.methods.pictures import Factors


def inherit(run: Run, model: Run) -> Run:
    """`run` grouped like `model`, which has the same input, by matching their components."""
    likeness = _likeness(run, model)
    if likeness is None:
        return run
    nearest, pairs = match_components(likeness)
    spare = count(max(model.numbers) + 1)
    numbers = [model.numbers[pairs[k]] if k in pairs else next(spare) for k in range(len(nearest))]
    run = replace(run, numbers=tuple(numbers))
    if run.hints or run.method.sources:
        return run  # the method has already said what belongs where
    heir = replace(
        run, sources=model.sources, rest=model.rest, owners=tuple(model.owners[k] for k in nearest)
    )
    wanted = [each.parameters.values().get("sources") for each in (run, model)]
    # A few broad components can all be nearest to one source, which would separate nothing.
    has_collapsed = len(set(heir.owners)) == 1 < len(set(model.owners))
    return heir if wanted[0] == wanted[1] and not has_collapsed else regroup(heir, run.owners)


def _likeness(run: Run, model: Run) -> Floats | None:
    """(new, old): high where spectra agree and, in the time that both runs cover, activations."""
    rate = run.input.rate
    bands = np.geomspace(30, rate / 2, 300)
    start, stop = max(run.span[0], model.span[0]), min(run.span[1], model.span[1])
    times = np.linspace(start, stop, min(max((stop - start) * 20 // rate, 2), 4000)) / rate
    spectra, activations = [], []
    for each in (run, model):
        factors = each.result.pictures.get(Factors)
        if factors is None or len(factors.owners) != each.result.components:
            return None
        atoms = np.abs(factors.spectra_in(bands)).reshape(len(bands) - 1, len(factors.owners), -1)
        spectra.append(atoms.sum(axis=2).T.astype(float))
        if start < stop:
            activations.append(
                np.abs(factors.activations_in(times - each.start_seconds), dtype=float)
            )
    return cosines(*spectra) * (cosines(*activations) if activations else 1)
