"""Which sounds an export writes, one to a file, and rendering them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workbench.audio.converter import Converter
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.signal import AudioFormat
from workbench.core.threads import parallel_map, parallel_stream
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export_names import stem_names
from workbench.document.io.files import safe_name
from workbench.document.mixdown import Remix, pieces_of, rendered
from workbench.document.recording import Recording
from workbench.document.source import Source
from workbench.document.stem import Audio, Span, block_of, combine, terms_of
from workbench.document.version import Version


@dataclass(frozen=True)
class ExportedSound:
    name: str  # what {source} stands for
    audio: Audio | Remix
    is_stem: bool = False  # one source, alone
    is_optional: bool = False  # it gets no file if it is silent
    is_repeated: bool = False  # another of the export's files has it too


def sounds_of(version: Version, settings: ExportSettings) -> list[ExportedSound]:
    """`settings` must be resolved. Stems and sums ignore the mixer; the remix applies it."""
    tracks = version.tracks
    names = dict(zip((t.id for t in tracks), stem_names(tracks, settings.shown_names), strict=True))
    for chosen in settings.only:
        if chosen not in names:
            raise WorkbenchError(
                f"The export is set to write “{version.source(int(chosen)).name}”, which holds no "
                f"sound. Choose from: {version.track_names}."
            )
    if set(settings.without) - {source.id for source in version.sources}:
        raise WorkbenchError(
            f"The export is set to leave out a source that has gone. There are: "
            f"{version.track_names}."
        )
    only = [track for track in tracks if track.id in settings.only]
    others = [track for track in tracks if track.id not in settings.without]
    if not others:
        raise WorkbenchError("Without those sources nothing is left to write.")
    # A source that has become empty is left out by itself, and still names the file.
    left_out = [version.source(s.id) for s in version.sources if s.id in settings.without]
    labels = settings.sound_names(
        list(names.values()),
        [names[track.id] for track in only],
        [names.get(each.id) or stem_names([each])[0] for each in left_out],
    )
    labels = [label if label in names.values() else safe_name(label) for label in labels]
    if settings.writes_remix:
        return [ExportedSound(labels[0], Remix(version))]
    if settings.is_video:
        return [ExportedSound(labels[0], _sum(version, only or others))]
    stems = [
        ExportedSound(
            label,
            version.stem(track.id),
            is_stem=True,
            is_optional=label == "rest" and not only and len(tracks) > 1,
            is_repeated=bool(settings.without) and track in others,
        )
        for label, track in zip(labels, tracks if settings.writes_all_stems else only, strict=False)
    ]
    return [*stems, ExportedSound(labels[-1], _sum(version, others))] if settings.without else stems


def _sum(version: Version, tracks: Sequence[Source]) -> Audio:
    return combine(version.recording, ((1, terms_of(version.stem(each.id))) for each in tracks))


def format_of(recording: Recording, span: Span | None = None) -> AudioFormat:
    start, stop = span or (0, recording.frames)
    return AudioFormat(recording.rate, recording.channels, stop - start, recording.layout)


def blocks_of(
    sounds: Sequence[ExportedSound], span: Span, written: AudioFormat
) -> Iterator[tuple[float, list[Floats]]]:
    """(fraction done, the next block of each sound), in the `written` format.

    Later blocks render on other threads meanwhile. Callers may write to the blocks.
    """
    first = sounds[0].audio
    if isinstance(first, Remix):
        stems = [first.version.stem(track.id) for track in first.version.tracks]
        pieces = pieces_of(span, block_of(stems), 2 * first.channels)
        stream = parallel_stream(lambda piece: first.read(*piece)[None], pieces)
    else:
        stream = rendered([s.audio for s in sounds if not isinstance(s.audio, Remix)], span)
    own = AudioFormat(first.rate, first.channels, span[1] - span[0], first.layout)
    converters = [Converter(own, written) for _ in sounds]
    for done, _, blocks in stream:
        if own != written:
            pairs = list(zip(converters, blocks, strict=True))
            converted = parallel_map(lambda pair: pair[0](pair[1]), pairs)
        else:
            converted = list(blocks)
        if len(converted[0]):
            yield done, converted
