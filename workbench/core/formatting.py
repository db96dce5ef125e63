"""Times and frequencies as people read them."""


def clock_text(seconds: float, decimals: int = 3) -> str:
    """A time such as 1:02.500, or 1:00:02.500 from one hour on."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


def frequency_text(hz: float) -> str:
    return f"{hz / 1000:.5g} kHz" if hz >= 1000 else f"{hz:.4g} Hz"
