// Plays one of several sounds of equal length, and switches between them in place.
//
// All the sounds start on the same frame and keep running, each behind a gate. A switch only opens
// another gate, so it cannot lose its place. A switch, or the wrap of a loop, is a raised-cosine
// fade out and then in, as in ITU-R BS.1534. A cross-fade would reveal whether two sounds are alike.
"use strict";

const LEAD_SECONDS = 0.025; // a change is scheduled this far ahead of the audio thread

class Player extends EventTarget {
  track = 0;
  looping = true;
  frames = 1;
  rate = 1;
  span = [0, 1]; // the frames that are played: all, or the part that is looped
  #context = null;
  #buffers = [];
  #spanBuffers = null; // the span of each sound, faded at both ends
  #rise = []; // the gains of a fade in
  #run = null; // the nodes that are playing
  #resting = 0; // the position while nothing plays
  #free = 0; // the context's frame by which every scheduled fade is over

  get playing() {
    return this.#run !== null;
  }

  get position() {
    return this.#run ? this.#positionAt(this.#context.currentTime * this.rate) : this.#resting;
  }

  /** `fade` is the length of one fade, in frames. */
  load(buffers, fade) {
    this.stop();
    const { sampleRate, length } = buffers[0];
    if (sampleRate !== this.#context?.sampleRate) {
      this.#context?.close();
      this.#context = new AudioContext({ sampleRate });
      this.#free = 0;
    }
    this.#buffers = buffers;
    this.#rise = Array.from({ length: fade }, (_, i) => Math.sin((Math.PI * (i + 0.5)) / (2 * fade)) ** 2);
    Object.assign(this, { track: 0, frames: length, rate: sampleRate });
    this.#resting = 0;
    this.select(0, length);
  }

  /** Switch to a sound, or start it. The fade is the same if that sound is already playing. */
  hear(track) {
    this.track = track;
    if (!this.#run) return this.play();
    const middle = this.#fade([1, ...[...this.#rise].reverse(), ...this.#rise, 1]) + this.#rise.length;
    this.#run.gates.forEach((gate, index) => {
      // Half a frame early, so that rounding cannot put it on the frame after.
      gate.gain.setValueAtTime(Number(index === track), (middle - 0.5) / this.rate);
    });
    this.#changed();
  }

  play() {
    const context = this.#context;
    context.resume();
    this.#spanBuffers ??= this.#buffers.map((buffer) => this.#cut(buffer));
    const fader = new GainNode(context, { gain: 0 });
    const gates = this.#buffers.map((_, index) => new GainNode(context, { gain: Number(index === this.track) }));
    const sources = this.#spanBuffers.map((buffer) => new AudioBufferSourceNode(context, { buffer, loop: this.looping }));
    sources.forEach((source, index) => source.connect(gates[index]).connect(fader));
    fader.connect(context.destination);
    const run = (this.#run = { fader, gates, sources, offset: this.#resting - this.span[0] });
    run.began = this.#fade([0, ...this.#rise, 1]);
    for (const source of sources) source.start(run.began / this.rate, run.offset / this.rate);
    sources[0].onended = () => {
      fader.disconnect();
      if (this.#run !== run) return;
      this.#run = null;
      this.seek(this.span[0]);
    };
    this.#changed();
  }

  stop() {
    if (!this.#run) return;
    const end = this.#fade([1, ...[...this.#rise].reverse(), 0]) + this.#rise.length;
    for (const source of this.#run.sources) source.stop(end / this.rate);
    this.#resting = this.#positionAt(end);
    this.#run = null;
    this.#changed();
  }

  togglePlaying() {
    if (this.playing) this.stop();
    else this.play();
  }

  toggleLooping() {
    this.looping = !this.looping;
    for (const source of this.#run?.sources ?? []) source.loop = this.looping;
    this.#changed();
  }

  /** A position outside the looped part ends that loop. */
  seek(frame) {
    const position = clamp(Math.round(frame), 0, this.frames - 1);
    const inside = this.span[0] <= position && position < this.span[1];
    this.#restart(inside ? this.span : [0, this.frames], position);
  }

  /** Loop between two frames. A part that is too short grows from the first of them. */
  select(fixed, moved) {
    const shortest = Math.min(Math.ceil(plan.shortest_loop * this.rate), this.frames);
    let [start, stop] = [Math.min(fixed, moved), Math.max(fixed, moved)].map(Math.round);
    if (stop - start < shortest) {
      start = clamp(moved < fixed ? stop - shortest : start, 0, this.frames - shortest);
      stop = start + shortest;
    }
    this.#restart([start, stop]);
  }

  #restart(span, position) {
    const wasPlaying = this.playing;
    this.stop();
    if (span !== this.span) this.#spanBuffers = null;
    this.span = span;
    position ??= this.#resting;
    this.#resting = span[0] <= position && position < span[1] ? position : span[0];
    if (wasPlaying) this.play();
    else this.#changed();
  }

  /** Give the fader one gain for each frame. Returns the frame that has the second of them. */
  #fade(gains) {
    const { currentTime, baseLatency } = this.#context;
    const lead = Math.ceil((baseLatency + LEAD_SECONDS) * this.rate);
    const first = Math.max(Math.round(currentTime * this.rate) + lead, this.#free);
    this.#run.fader.gain.setValueCurveAtTime(gains, first / this.rate, (gains.length - 1) / this.rate);
    this.#free = first + gains.length;
    return first + 1;
  }

  #positionAt(contextFrame) {
    const played = Math.max(Math.round(contextFrame) - this.#run.began, 0);
    return this.span[0] + ((this.#run.offset + played) % (this.span[1] - this.span[0]));
  }

  #cut(buffer) {
    const [start, stop] = this.span;
    const { numberOfChannels, sampleRate } = buffer;
    const part = new AudioBuffer({ length: stop - start, numberOfChannels, sampleRate });
    for (let channel = 0; channel < numberOfChannels; channel++) {
      const samples = part.getChannelData(channel);
      buffer.copyFromChannel(samples, channel, start);
      this.#rise.forEach((gain, i) => {
        samples[i] *= gain;
        samples[samples.length - 1 - i] *= gain;
      });
    }
    return part;
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

const player = new Player();
