"""The settings that all spectrogram factorizations share."""

from dataclasses import dataclass
from typing import Any

from workbench.core.limits import MAX_COMPONENTS
from workbench.core.memory import require_memory
from workbench.methods.method import Takes
from workbench.methods.parameters import Parameters, parameter

GUIDANCE = frozenset({Takes.MARKS, Takes.PAINT, Takes.EXAMPLES, Takes.SOUNDS})
_BYTES_PER_ACTIVATION = 32  # with the copies for pictures, labels and grouping


def with_default(name: str, default: object) -> Any:
    """One of the shared settings, with a different default."""
    details = NonNegativeParameters.__dataclass_fields__[name].metadata
    return parameter(default, **details)


def seed_parameter() -> Any:
    return parameter(
        0, "Seed", "Another seed gives another start, and so another result.", low=0, high=2**31 - 1
    )


@dataclass(frozen=True)
class FactorizingParameters(Parameters):
    components: int = parameter(
        20,
        "Components",
        "How many parts to take the sound apart into. A few per instrument is a good start.",
        low=1,
        high=MAX_COMPONENTS,
        basic=True,
    )
    sources: int = parameter(
        2,
        "Sources",
        "How many sources the components are grouped into at first; 0 gives one per component.",
        low=0,
        high=MAX_COMPONENTS,
        basic=True,
    )
    window: float = parameter(
        93.0,
        "Window",
        "Length of the analysis window: longer tells low notes apart, shorter keeps attacks sharp.",
        unit="ms",
        low=2,
        high=1000,
    )
    overlap: float = parameter(
        75.0,
        "Overlap",
        "How much successive windows overlap: more is smoother and slower.",
        choices={50.0: "50 %", 75.0: "75 %", 87.5: "87.5 %"},
    )
    seed: int = seed_parameter()

    def brief(self) -> str:
        return str(self.components)

    def notices(self) -> tuple[str, ...]:
        """Messages about settings that a first fit cannot follow."""
        if self.sources <= self.components:
            return ()
        return (
            f"A source needs at least one component, so this run has {self.components} instead "
            f"of {self.sources}. Use more components: a few for each source is a good start.",
        )

    def stem_count(self) -> int:
        return self.sources or self.components

    def require_memory_for(self, seconds: float) -> None:
        frames = seconds / (self.window / 1000 * (1 - self.overlap / 100))
        advice = "Use fewer components, a longer window, less overlap or a selection."
        require_memory(_BYTES_PER_ACTIVATION * self.components * frames, advice)


@dataclass(frozen=True)
class NonNegativeParameters(FactorizingParameters):
    """The further settings of NMF and its relatives."""

    iterations: int = parameter(
        120, "Iterations", "How many times the model is improved.", low=1, high=10_000
    )
    sparsity: float = parameter(
        0.0,
        "Sparsity",
        "Favours few components sounding at once. 0.1 is gentle and 1 is strong.",
        low=0,
        high=10,
    )
    smoothness: float = parameter(
        0.0,
        "Smoothness",
        "Favours components that swell and fade slowly. 0.1 is gentle and 10 is strong.",
        low=0,
        high=100,
    )
