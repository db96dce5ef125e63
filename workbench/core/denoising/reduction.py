"""How much of the noise is left in the target."""

MOST_REDUCTION = 60.0  # in dB; this much removes all of it


def kept_share(reduction: float) -> float:
    """One gain for all of the noise, at all times, so that what stays of it does not pump."""
    return 0.0 if reduction >= MOST_REDUCTION else 10 ** (-reduction / 20)
