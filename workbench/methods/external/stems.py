"""Stems from elsewhere: each file is a source, and what they miss stays behind."""

from dataclasses import dataclass

from workbench.methods.method import Family, Method, Takes
from workbench.methods.parameters import Parameters


@dataclass(frozen=True)
class StemsParameters(Parameters):
    pass


STEMS = Method(
    name="stems",
    family=Family.STEMS,
    job="Use stems from elsewhere",
    algorithm="Stems",
    summary="Takes files as the sources of the recording. What they miss stays in Rest.",
    parameters=StemsParameters,
    solver="workbench.methods.external.fit_stems:solve",
    takes=frozenset({Takes.STEMS}),
)
