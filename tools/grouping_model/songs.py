"""Passages of MIDI songs, played track by track on sampled instruments."""

import mido
import numpy as np
import tinysoundfont

RATE = 44100
DRUMS = 9  # the channel
KICKS, SNARES = {35, 36}, {37, 38, 39, 40}
_KITS = (0, 8, 16, 24, 25, 32, 40)
_INSTRUMENTS = 104  # General MIDI's programs up to the sound effects
_KEPT_CONTROLS = (7, 10, 11, 64)  # volume, pan, expression, pedal


class MidiPlayer:
    def __init__(self, sound_font, paths, library):
        self.library = library
        self._synth = tinysoundfont.Synth(samplerate=RATE)
        self._font = self._synth.sfload(str(sound_font))
        self._songs = [_events(path) for path in paths]

    def passage(self, rng, seconds):
        """Each channel's events, timed from the start of a random passage in which it plays."""
        events = self._songs[rng.integers(len(self._songs))]
        pace = rng.uniform(0.8, 1.3)
        start = rng.uniform(0, max(events[-1][0] * pace - seconds, 0))
        tracks = {}
        for time, event in events:
            time = time * pace - start
            if time < seconds and (time >= 0 or not event.type.startswith("note")):
                tracks.setdefault(event.channel, []).append((time, event))
        return {channel: track for channel, track in tracks.items() if len(notes_of(track)) > 3}

    def play(self, rng, track, seconds, keys=range(128)):
        """The notes on these `keys` as (frames, 2), half of the time on a random instrument."""
        synth, channel = self._synth, track[0][1].channel
        drums, own = channel == DRUMS, rng.random() < 0.5
        synth.sounds_off()
        synth.generate_simple(RATE // 10)
        synth.control_change(channel, 121, 0)
        program = rng.choice(_KITS) if drums else rng.integers(_INSTRUMENTS)
        synth.program_select(channel, self._font, 0, int(program), drums)
        blocks, played = [], 0
        for time, event in [*track, (seconds, None)]:
            if (frames := round(time * RATE) - played) > 0:
                blocks.append(np.frombuffer(synth.generate_simple(frames), np.float32))
                played += frames
            match event and event.type:
                case "note_on" if event.velocity and event.note in keys:
                    synth.noteon(channel, event.note, event.velocity)
                case "note_on" | "note_off":
                    synth.noteoff(channel, event.note)
                case "pitchwheel":
                    synth.pitchbend(channel, event.pitch + 8192)
                case "control_change" if event.control in _KEPT_CONTROLS:
                    synth.control_change(channel, event.control, event.value)
                case "program_change" if own and not drums:
                    synth.program_change(channel, event.program)
        return np.concatenate(blocks).reshape(-1, 2)


def notes_of(track):
    return [event.note for _, event in track if event.type == "note_on" and event.velocity]


def _events(path):
    messages = list(mido.MidiFile(path, clip=True))
    timed = zip(np.cumsum([message.time for message in messages]).tolist(), messages, strict=True)
    return [(time, each) for time, each in timed if hasattr(each, "channel") and not each.is_meta]
