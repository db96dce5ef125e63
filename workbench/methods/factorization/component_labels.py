"""The label beside each component of a result that has atoms."""

from workbench.core.arrays import Floats
from workbench.core.grouping.labels import component_labels
from workbench.core.threads import serial_blas
from workbench.methods.factorization.grouping import component_profiles
from workbench.methods.pictures import Factors
from workbench.methods.result import Description, Result


def describe_components(result: Result, energies: Floats) -> tuple[Description, ...]:
    """Each component's note or kind of sound, with its share of `energies`."""
    factors = result.pictures.get(Factors)
    assert factors is not None
    with serial_blas():
        labels = component_labels(component_profiles(factors, result.components))
    shares = (energies + 1e-300) / (energies + 1e-300).sum()
    return tuple(map(Description, labels, shares.tolist()))
