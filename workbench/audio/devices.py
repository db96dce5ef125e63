"""Sound devices, kept by name because their order changes. Nothing else needs them to exist."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from workbench.core.errors import WorkbenchError

Direction = Literal["input", "output"]

_lock = threading.RLock()
_users = 0
_stale = False


@contextmanager
def portaudio() -> Iterator[Any]:
    """The sounddevice module. Hold this for as long as a stream is open."""
    global _users, _stale
    try:
        import sounddevice
    except OSError as error:
        raise WorkbenchError(
            "There is no sound, because PortAudio is not installed (on Debian or Ubuntu: "
            "sudo apt install libportaudio2). Everything but listening works."
        ) from error
    try:
        with _lock:
            _users += 1
            if _stale and _users == 1:
                # PortAudio lists devices only when it starts, and restarting ends all streams.
                _stale = False
                if sounddevice._initialized:
                    sounddevice._terminate()
                sounddevice._initialize()
        yield sounddevice
    except sounddevice.PortAudioError as error:
        rescan()
        raise WorkbenchError(f"The sound device cannot be used: {error.args[0]}.") from error
    finally:
        with _lock:
            _users -= 1


def rescan() -> None:
    """Look for devices again as soon as none is in use."""
    global _stale
    _stale = True


def device_names(direction: Direction) -> list[str]:
    with portaudio() as sounddevice:
        return list(_devices(sounddevice, direction))


def find_device(sounddevice: Any, direction: Direction, name: str | None) -> dict[str, Any]:
    """PortAudio's description of a device. No name means the system's default."""
    devices = _devices(sounddevice, direction)
    if name in devices:
        return devices[name]
    if name is None and devices:
        return sounddevice.query_devices(kind=direction)
    rescan()
    if devices:
        raise WorkbenchError(f"The {direction} device “{name}” is not there. Choose another.")
    advice = "Connect a microphone." if direction == "input" else "Everything else works."
    raise WorkbenchError(f"No sound {direction} device was found. {advice}")


def usable_rate(
    sounddevice: Any, direction: Direction, device: Mapping[str, Any], rate: int
) -> tuple[int, int]:
    """The rate if the device takes it, or else the device's own; and up to two channels."""
    channels = min(device[f"max_{direction}_channels"], 2)
    check = getattr(sounddevice, f"check_{direction}_settings")
    try:
        check(device["index"], channels, samplerate=rate)
    except sounddevice.PortAudioError:
        rate = round(device["default_samplerate"])
    return rate, channels


def _devices(sounddevice: Any, direction: Direction) -> dict[str, dict[str, Any]]:
    # Windows lists each device once for each of its audio systems; the first is the default's.
    devices: dict[str, dict[str, Any]] = {}
    for device in sounddevice.query_devices():
        if device[f"max_{direction}_channels"] > 0:
            devices.setdefault(device["name"], device)
    return devices
