// A page of a MUSHRA-style test. It knows only positions, never a condition's name.
// Track 0 is the open reference, and track N is the Nth sound from the left.
"use strict";

class RatingPanel {
  advice = "Digits or ← → switch, R plays the reference, ↑ ↓ rate, Space stops, Ctrl+Enter goes on.";
  keys = {
    r: () => this.#hear(0),
    ArrowLeft: () => this.#move(-1),
    ArrowRight: () => this.#move(1),
    ArrowUp: (event) => this.#nudge(event.shiftKey ? 10 : 1),
    ArrowDown: (event) => this.#nudge(event.shiftKey ? -10 : -1),
    PageUp: () => this.#nudge(10),
    PageDown: () => this.#nudge(-10),
    ...Object.fromEntries([..."1234567890"].map((digit, index) => [digit, () => this.#hear(index + 1)])),
  };
  #sheet = null;
  #training = false;
  #scales = [];
  #buttons = [];
  #answered;

  /** `answered` is called whenever the sheet has changed. */
  constructor(answered) {
    this.#answered = answered;
    byId("scales").hidden = false;
    byId("comment").oninput = (event) => {
      this.#sheet.comment = event.target.value;
      answered();
    };
    player.addEventListener("change", () => this.#sheet && this.#refresh());
  }

  /** Which of the item's stimuli each track plays. */
  tracks(sheet) {
    return [0, ...sheet.order];
  }

  present(sheet, training) {
    this.#sheet = sheet;
    this.#training = training;
    this.#scales = sheet.order.map((_, index) => this.#makeScale(index + 1));
    this.#buttons = ["Reference", ...sheet.order.map((_, index) => `${index + 1}`)].map((text, track) =>
      element("button", { onclick: () => this.#hear(track), title: track ? `Hear sound ${track}` : "Hear the reference (R)" }, text),
    );
    const upper = [this.#makeLabels(), ...this.#scales];
    byId("scales").replaceChildren(...upper.flatMap((part, track) => [part, this.#buttons[track]]));
    Object.assign(byId("comment"), { value: sheet.comment, hidden: training });
    this.#refresh();
  }

  #makeLabels() {
    const labels = Array.from({ length: 11 }, (_, tenth) => {
      const label = tenth % 2
        ? element("span", { dir: "auto" }, plan.scale[(tenth - 1) / 2])
        : element("span", { className: "dim" }, `${10 * tenth}`);
      label.style.bottom = percent(tenth / 10);
      return label;
    });
    return element("div", { className: "labels" }, element("div", { className: "travel" }, ...labels));
  }

  #makeScale(track) {
    const level = element("div", { className: "level" }, element("div", { className: "handle" }));
    const travel = element("div", { className: "travel" }, level);
    const scale = element("div", { className: "scale", tabIndex: 0 }, travel);
    scale.setAttribute("role", "slider");
    scale.setAttribute("aria-orientation", "vertical");
    scale.setAttribute("aria-label", `Rating of sound ${track}`);
    scale.onpointerdown = (event) => {
      if (event.button !== 0 || byId("controls").disabled) return;
      scale.setPointerCapture(event.pointerId);
      if (track !== player.track) this.#hear(track); // only the sound being heard can be rated
      scale.onpointermove(event);
    };
    scale.onpointermove = (event) => {
      if (!scale.hasPointerCapture(event.pointerId) || track !== player.track) return;
      const { bottom, height } = travel.getBoundingClientRect();
      this.#rate(Math.round((100 * (bottom - event.clientY)) / height));
    };
    return scale;
  }

  #hear(track) {
    if (track > this.#scales.length) return;
    player.hear(track);
    (this.#scales[track - 1] ?? this.#buttons[0]).focus();
  }

  #move(step) {
    const count = this.#buttons.length;
    this.#hear((player.track + step + count) % count);
  }

  #nudge(step) {
    const focused = this.#scales.indexOf(document.activeElement) + 1; // as Tab may have left it
    if (focused && focused !== player.track) this.#hear(focused);
    if (!player.track) return;
    const score = this.#sheet.scores[player.track - 1];
    this.#rate(score === null ? 50 : score + step);
  }

  #rate(score) {
    this.#sheet.scores[player.track - 1] = clamp(score, 0, 100);
    this.#refresh();
    this.#answered();
  }

  #refresh() {
    this.#buttons.forEach((button, track) => setPressed(button, track === player.track));
    this.#scales.forEach((scale, index) => {
      const score = this.#sheet.scores[index];
      const level = scale.querySelector(".level");
      scale.classList.toggle("playing", index + 1 === player.track);
      scale.setAttribute("aria-valuenow", score ?? 0);
      scale.setAttribute("aria-valuetext", score ?? "not rated");
      level.hidden = score === null; // so that no starting point suggests a score
      level.style.height = percent(score / 100);
      level.firstChild.textContent = score;
    });
    const left = this.#training ? 0 : this.#sheet.scores.filter((score) => score === null).length;
    byId("status").textContent = left ? `${left} left to rate` : "";
    byId("next").disabled = left > 0;
  }
}
