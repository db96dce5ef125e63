"""Times, frequencies and gains as people read them."""

import re


def clock_text(seconds: float, decimals: int = 3) -> str:
    """A time such as 1:02.500, or 1:00:02.500 from one hour on."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


def frequency_text(hz: float) -> str:
    return f"{hz / 1000:.5g} kHz" if hz >= 1000 else f"{hz:.4g} Hz"


def gain_text(decibels: float) -> str:
    return f"{decibels:+.3g} dB".replace("-", "−")


def parse_clock(text: str) -> float | None:
    """Seconds from "62.5", "1:02,5" or "0:01:02.500". None if it is no time."""
    if not re.fullmatch(r"(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)", text := text.strip(), re.ASCII):
        return None
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60**place for place, part in enumerate(parts))
