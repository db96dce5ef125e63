// The trials of an ABX test. In `x` and in the answers, 0 stands for A and 1 for B.
"use strict";

class AbxPanel {
  advice = "The keys A, B and X switch, and Space stops. Once you have heard X, ← → answer.";
  keys = {
    a: () => this.#hear("a"),
    b: () => this.#hear("b"),
    x: () => this.#hear("x"),
    ArrowLeft: (event) => event.repeat || this.#answer(0),
    ArrowRight: (event) => event.repeat || this.#answer(1),
  };
  #sheet = null;
  #training = false;
  #x = 0;
  #letter = "a";
  #hasHeardX = false;
  #answered;
  #finished;

  /** `answered` is called after each trial but the item's last, and `finished` after that one. */
  constructor(answered, finished) {
    this.#answered = answered;
    this.#finished = finished;
    byId("trial").hidden = false;
    byId("comment").hidden = true;
    for (const letter of "abx") byId(`hear-${letter}`).onclick = () => this.#hear(letter);
    byId("is-a").onclick = () => this.#answer(0);
    byId("is-b").onclick = () => this.#answer(1);
  }

  tracks(sheet) {
    return sheet.order;
  }

  present(sheet, training) {
    this.#sheet = sheet;
    this.#training = training;
    byId("next").hidden = !training;
    this.#beginTrial();
  }

  #beginTrial() {
    // If the sound went on into the next trial, one would hear whether X has changed.
    player.stop();
    player.track = 0;
    this.#x = randomBelow(2);
    this.#letter = "a";
    this.#hasHeardX = false;
    this.#refresh();
  }

  #hear(letter) {
    this.#letter = letter;
    this.#hasHeardX ||= letter === "x";
    player.hear({ a: 0, b: 1, x: this.#x }[letter]);
    this.#refresh();
  }

  #answer(choice) {
    if (!this.#hasHeardX) return;
    if (!this.#training) this.#sheet.trials.push([this.#x, choice]);
    if (this.#sheet.trials.length === plan.trials) return this.#finished();
    this.#answered();
    this.#beginTrial();
  }

  #refresh() {
    for (const letter of "abx") setPressed(byId(`hear-${letter}`), letter === this.#letter);
    byId("is-a").disabled = byId("is-b").disabled = !this.#hasHeardX;
    byId("count").textContent = this.#training ? "" : `Trial ${this.#sheet.trials.length + 1} of ${plan.trials}`;
  }
}
