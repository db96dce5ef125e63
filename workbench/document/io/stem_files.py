"""A folder of stems from another program, with or without their mix, as a version."""

from collections.abc import Generator, Sequence
from os.path import commonprefix
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.steps import portion, relay
from workbench.document.edits.steps import Request
from workbench.document.fitting import apply
from workbench.document.io.opening import open_recordings
from workbench.document.mixture import mix
from workbench.document.recording import Part, Recording
from workbench.document.source import Source
from workbench.document.version import Version
from workbench.methods.external.stems import STEMS
from workbench.methods.hints import Example

_MIX_NAMES = ("mix", "mixture", "mixdown", "master", "original", "full mix")


def open_stems(paths: Sequence[Path], name: str) -> Generator[float, None, Version]:
    """A file called mix, mixture, master or the like is the recording. Otherwise their sum is."""
    from workbench.methods.external.given_stems import require_fit  # it loads scipy

    recordings = yield from portion(open_recordings(paths), 0, 0.6)
    names = dict(zip(recordings, _short_names(recordings), strict=True))
    whole = next((each for each in recordings if names[each].casefold() in _MIX_NAMES), None)
    stems = [each for each in recordings if each is not whole]
    if not stems:
        raise WorkbenchError(f"{name} holds a mix, but no stems.")
    for stem in stems:
        require_fit(stem.name, stem, whole or max(stems, key=lambda each: each.channels))
    if whole is None:
        whole = yield from portion(mix(name, [Part(stem) for stem in stems]), 0.6, 0.8)
    request = stems_request([(names[stem], stem) for stem in stems])
    return (
        yield from relay(apply(Version(whole), request), lambda step: 0.8 + 0.2 * step.fraction)
    )


def stems_request(stems: Sequence[tuple[str, Recording]]) -> Request:
    """The step that makes a source of each, under its name."""
    hints = tuple(Example(index, name, stem) for index, (name, stem) in enumerate(stems))
    named = tuple(Source(hint.source, hint.name) for hint in hints)
    return Request(STEMS, STEMS.parameters(), hints=hints, named=named)


def _short_names(recordings: Sequence[Recording]) -> list[str]:
    """Less the words that all start with, such as the song's title."""
    titles = [recording.title for recording in recordings]
    shared = commonprefix(titles)  # noqa: RUF071  (these are no paths)
    cut = max(shared.rfind(mark) for mark in " _-") + 1
    short = [title[cut:].strip() for title in titles]
    return short if all(name and not name.isdecimal() for name in short) else titles
