"""The format of an export's files: what the settings ask for, fitted to the recording."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.audio.codecs import Codec
from workbench.audio.encodings import ENCODINGS
from workbench.audio.layouts import picked_layout
from workbench.audio.writing import Write, audio_writer, synced
from workbench.core.errors import WorkbenchError
from workbench.core.signal import AudioFormat
from workbench.core.steps import Steps
from workbench.document.export_settings import ExportSettings
from workbench.document.io.export_sounds import format_of
from workbench.document.recording import Recording, SourceFile
from workbench.document.stem import Span

if TYPE_CHECKING:
    from workbench.audio.video.remuxer import VideoPlan


class FileFormat(ABC):
    """Making one raises WorkbenchError if such a file cannot hold the sound."""

    codec: Codec
    audio: AudioFormat  # as it is written
    notices: list[str]  # on what is changed or left out, although nobody asked for that
    fewest_bytes: int  # of one file
    is_slow: bool  # writing takes much longer than rendering
    tracks: tuple[int, ...] = ()  # those that have the new sound, if the file has others too

    def prepare(self) -> Steps[None]:
        """Any slow work that writing needs."""
        yield from ()

    @abstractmethod
    def writer(self, path: Path) -> AbstractContextManager[Write]: ...


def file_format(
    recording: Recording, settings: ExportSettings, span: Span | None = None
) -> FileFormat:
    span = None if span == (0, recording.frames) else span
    if not settings.is_video:
        return _AudioFile(recording, settings, span)
    if span:
        raise WorkbenchError(
            "A video is written whole, since its picture is copied and cannot be cut at any frame. "
            "Export all of it, or only the sound of that part."
        )
    return _VideoFile(recording, settings)


def check_video(
    files: Sequence[Path], tracks: Sequence[int], picked: Sequence[int], settings: ExportSettings
) -> None:
    """Refuse, before it is decoded, a file that could not be written again with new sound."""
    from workbench.audio.decoding.decoder import Decoder  # loading FFmpeg would delay the window

    if len(files) > 1:
        raise WorkbenchError("A video is written from one file. Leave out --as-channels.")
    decoder = Decoder(files[0], tracks)
    if all(0 <= index < decoder.channels for index in picked):  # or that is refused in its turn
        layout = picked_layout(decoder.layout, picked) if picked else decoder.layout
        channels = len(picked) or decoder.channels
        audio = AudioFormat(decoder.rate, channels, decoder.expected_frames, layout)
        _plan(files[0], decoder.tracks, picked, audio, settings)


def suffix_of(settings: ExportSettings, video: Path | None) -> str:
    """A video keeps its own."""
    if settings.is_video:
        return video.suffix if video else ""
    return f".{ENCODINGS[settings.encoding].extension}"


def origin_of(recording: Recording) -> Recording:
    """The recording whose channels these are, if they are all of one."""
    origins = {pick.recording for pick in recording.picks}
    return origins.pop() if len(origins) == 1 else recording


class _AudioFile(FileFormat):
    def __init__(self, recording: Recording, settings: ExportSettings, span: Span | None) -> None:
        self._encoding, own = ENCODINGS[settings.encoding], format_of(recording, span)
        self.codec = codec = self._encoding.codec
        self.audio, self.notices = (
            codec.fitted(own, settings.rate),
            codec.changes(own, settings.rate),
        )
        self.fewest_bytes, self.is_slow = codec.fewest_bytes(self.audio), codec.is_lossy
        metadata = recording.metadata.excerpt(*span) if span else recording.metadata
        self._metadata = metadata.at_rate(recording.rate, self.audio.rate)

    def writer(self, path: Path) -> AbstractContextManager[Write]:
        return audio_writer(path, self._encoding, self.audio, self._metadata)


class _VideoFile(FileFormat):
    is_slow = True

    def __init__(self, recording: Recording, settings: ExportSettings) -> None:
        whole = origin_of(recording)
        whole.require_audio()
        if whole.file is None:
            raise WorkbenchError(
                f"{recording.name} is not linked to a video file, so it has no picture. Choose a "
                "format for sound alone."
            )
        self._file, self._slips = whole.file, list[tuple[float, float]]()
        _require_unchanged(whole.file)
        picked = [pick.index for pick in recording.picks]
        self._plan, self.notices = _plan(
            whole.file.path, whole.file.tracks, picked, format_of(recording), settings
        )
        self.codec, self.audio, self.tracks = self._plan.codec, self._plan.audio, self._plan.tracks
        self.fewest_bytes = whole.file.path.stat().st_size

    def prepare(self) -> Steps[None]:
        """Release 0.2.0 left out late starts and short gaps, which the picture still has."""
        from workbench.audio.decoding.decoder import Decoder

        if self._file.legacy:
            decoder = Decoder(self._file.path, legacy=True)
            for _ in decoder.blocks():
                yield decoder.frames / max(decoder.expected_frames, decoder.frames)
            decoder.revise()
            self._slips = decoder.slips()

    @contextmanager
    def writer(self, path: Path) -> Iterator[Write]:
        import av

        from workbench.audio.video.remuxer import remuxing

        try:
            with synced(path) as file, remuxing(self._plan, file, self._slips) as remuxer:
                yield remuxer.write
                remuxer.finish()
        except av.FFmpegError as error:
            raise WorkbenchError(
                f"The picture of {self._file.path.name} cannot be copied to its end "
                f"({error.strerror}). Export its sound, and join the two in a video editor."
            ) from error
        _require_unchanged(self._file)


def _plan(
    path: Path,
    read: Sequence[int],
    picked: Sequence[int],
    audio: AudioFormat,
    settings: ExportSettings,
) -> tuple["VideoPlan", list[str]]:
    from workbench.audio.video.plan import plan_video  # loading FFmpeg would delay the window

    # Of a camera's mono tracks, those that were not picked are kept.
    replaced = [read[index] for index in picked] if picked and len(read) > 1 else read
    return plan_video(path, read, replaced, audio, settings.rate)


def _require_unchanged(file: SourceFile) -> None:
    if not file.path.exists():
        raise WorkbenchError(
            f"{file.path} has gone, and the picture is copied from it. Put it back."
        )
    if file.has_changed() or file.is_replaced:
        raise WorkbenchError(
            f"{file.path} has changed since its sound was worked on, so that may no longer fit its "
            "picture. Open it anew, or run this session on it as a recipe."
        )
