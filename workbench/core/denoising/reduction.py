"""How much of the noise is left in the target."""

MOST_REDUCTION = 60.0  # in dB; this much removes all of it


def kept_share(reduction: float) -> float:
    """The gain of the remaining noise, for a reduction in dB. It is constant, so it never pumps."""
    return 0.0 if reduction >= MOST_REDUCTION else 10 ** (-reduction / 20)
