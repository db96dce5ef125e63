// Rewind, play, loop, the clock and the time line. A waveform or a meter could reveal a condition.
"use strict";

class Transport {
  keys = {
    " ": () => player.togglePlaying(),
    Home: () => player.seek(player.span[0]),
    l: () => player.toggleLooping(),
    i: () => player.select(player.position, player.span[1]),
    o: () => player.select(player.position, player.span[0]),
    Escape: () => player.select(0, player.frames),
  };
  #drag = null;

  constructor() {
    byId("play").onclick = this.keys[" "];
    byId("rewind").onclick = this.keys.Home;
    byId("loop").onclick = this.keys.l;
    const timeline = byId("timeline");
    timeline.onpointerdown = (event) => {
      if (event.button !== 0 || byId("controls").disabled) return;
      timeline.setPointerCapture(event.pointerId);
      this.#drag = { x: event.clientX, from: this.#frameAt(event), to: null };
    };
    timeline.onpointermove = (event) => {
      if (!this.#drag || (this.#drag.to === null && Math.abs(event.clientX - this.#drag.x) < 4)) return;
      this.#drag.to = this.#frameAt(event);
      this.#showSelection(this.#drag.from, this.#drag.to);
    };
    timeline.onlostpointercapture = () => {
      const { from, to } = this.#drag;
      this.#drag = null;
      if (to === null) player.seek(from);
      else player.select(from, to);
    };
    player.addEventListener("change", () => this.#refresh());
    setInterval(() => player.playing && this.#showPosition(), 40);
  }

  showTicks() {
    const seconds = player.frames / player.rate;
    const step = seconds > 3 ? 1 : 0.25;
    const ticks = Array.from({ length: Math.ceil(seconds / step - 0.3) }, (_, index) => {
      const tick = element("span", {}, `${index * step}${index ? "" : " s"}`);
      tick.style.left = percent((index * step) / seconds);
      return tick;
    });
    byId("ticks").replaceChildren(...ticks);
  }

  #frameAt(event) {
    const { left, width } = byId("timeline").getBoundingClientRect();
    return clamp((event.clientX - left) / width, 0, 1) * player.frames;
  }

  #refresh() {
    setPressed(byId("play"), player.playing);
    setPressed(byId("loop"), player.looping);
    this.#showSelection(...player.span);
    this.#showPosition();
  }

  #showSelection(from, to) {
    const share = Math.abs(to - from) / player.frames;
    const left = percent(Math.min(from, to) / player.frames);
    Object.assign(byId("selection").style, { left, width: percent(share < 1 ? share : 0) });
  }

  #showPosition() {
    byId("clock").textContent = `${(player.position / player.rate).toFixed(1)} s`;
    byId("playhead").style.left = percent(player.position / player.frames);
  }
}
