// The audio: FLAC in Base64, which follows the scripts item by item.
"use strict";

const DAMAGED = "This file is incomplete or damaged. Ask for a new copy, or load it again.";

class Stimuli {
  #arrived = 0;
  #deliver = [];
  #encoded = plan.items.map(() => new Promise((resolve) => this.#deliver.push(resolve)));
  #last = null;

  constructor() {
    document.addEventListener("DOMContentLoaded", () => {
      if (this.#arrived < plan.items.length) showFailure(DAMAGED);
    });
  }

  /** Called by a script that stands after each item's audio. */
  collect() {
    const blocks = [...document.querySelectorAll("script.audio")];
    this.#deliver[this.#arrived++](blocks.map((block) => block.textContent));
    for (const block of blocks) block.remove();
  }

  /** An item's AudioBuffers. They come all at once, so none is ready sooner than another. */
  decoded(index) {
    if (this.#last?.index !== index) this.#last = { index, buffers: this.#decode(index) };
    return this.#last.buffers;
  }

  async #decode(index) {
    const { rate, frames, stimuli } = plan.items[index];
    const texts = await this.#encoded[index];
    // A context resamples what it decodes to its own rate, so it gets the item's.
    const context = new OfflineAudioContext(1, 1, rate);
    const buffers = await Promise.all(
      texts.map((text) => context.decodeAudioData(fromBase64(text).buffer)),
    );
    if (buffers.length !== stimuli.length || buffers.some((each) => each.length !== frames)) {
      throw new Error("its length is wrong");
    }
    return buffers;
  }
}

const stimuli = new Stimuli();
