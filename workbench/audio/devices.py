"""Sound devices, identified by name because their order changes. Only listening needs one."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from workbench.core.errors import WorkbenchError

Direction = Literal["input", "output"]

_WINDOWS_LIST = "Windows WASAPI"
_MME_NAME_LENGTH = 31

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
    """The devices' names, each listed once.

    Windows lists a device under each of its audio systems. MME truncates the names, WDM-KS words
    them differently, and the default has two aliases. WASAPI's list has none of that, so it is
    preferred.
    """
    with portaudio() as sounddevice:
        systems = [system["name"] for system in sounddevice.query_hostapis()]
        everything = _devices(sounddevice, direction)
    listed = [each for each in everything if systems[each["hostapi"]] == _WINDOWS_LIST]
    return list(dict.fromkeys(each["name"] for each in listed or everything))


def full_name(name: str, names: Iterable[str]) -> str:
    """The one of `names` that a remembered name stands for, if MME has cut it short."""
    return min((each for each in names if name in (each, each[:_MME_NAME_LENGTH])), default=name)


def find_device(sounddevice: Any, direction: Direction, name: str | None) -> dict[str, Any]:
    """PortAudio's description of a device. No name means the system's default."""
    devices = _devices(sounddevice, direction)
    for device in devices:  # on Windows MME and DirectSound come first, and take any rate
        if device["name"] == name:
            return device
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


def _devices(sounddevice: Any, direction: Direction) -> list[dict[str, Any]]:
    return [each for each in sounddevice.query_devices() if each[f"max_{direction}_channels"] > 0]
