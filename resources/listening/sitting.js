// One listener's answers: kept in the browser's storage, and saved as a results file.
// Items and stimuli are numbers here. They get their names only in that file.
"use strict";

const KEY = `separation-workbench ${plan.id}`;

/** Run something that uses storage. Browsers throw if that is forbidden or full. */
function withStorage(action) {
  try {
    return action();
  } catch {
    byId("no-storage").hidden = false;
    return null;
  }
}

function blankSheet(item) {
  const order = randomOrder(plan.items[item].stimuli.length);
  const scores = plan.trials ? [] : order.map(() => null);
  return { item, order, scores, comment: "", milliseconds: 0, done: false, trials: [] };
}

/** The rate to which this browser converts the sound for its output, or 0 if it need not. */
function resampledTo() {
  const context = new AudioContext();
  const rate = context.sampleRate;
  context.close();
  return plan.items.every((item) => item.rate === rate) ? 0 : rate;
}

/** Browsers offer `crypto.randomUUID` only to some pages, not to those served by plain HTTP. */
function randomUuid() {
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => randomBelow(16).toString(16));
}

class Sitting {
  static #unstored = new Map(); // by listener: sittings that storage has not taken

  /** Shuffle the items and their stimuli for a new listener. */
  static start(name, answers) {
    return Object.assign(new Sitting(), {
      listener: randomUuid(),
      name,
      started: new Date().toISOString().replace(/\.\d+Z/, "+00:00"),
      answers,
      resampled_to: resampledTo(),
      sheets: randomOrder(plan.items.length).map(blankSheet),
    });
  }

  /** Every sitting of this test in this browser, the latest first. */
  static all() {
    const stored = withStorage(() =>
      Object.keys(localStorage)
        .filter((key) => key.startsWith(`${KEY} `))
        .map((key) => Object.assign(new Sitting(), JSON.parse(localStorage.getItem(key)))),
    );
    const kept = (stored ?? []).filter((each) => !Sitting.#unstored.has(each.listener));
    return [...kept, ...Sitting.#unstored.values()].sort((a, b) => b.started.localeCompare(a.started));
  }

  /** Whether closing the page would lose answers. */
  static get atRisk() {
    return Sitting.#unstored.size > 0;
  }

  get key() {
    return `${KEY} ${this.listener}`;
  }

  get finished() {
    return this.sheets.filter((sheet) => sheet.done).length;
  }

  get current() {
    return this.sheets.find((sheet) => !sheet.done);
  }

  store() {
    Sitting.#unstored.set(this.listener, this);
    withStorage(() => {
      localStorage.setItem(this.key, JSON.stringify(this));
      Sitting.#unstored.delete(this.listener);
    });
  }

  forget() {
    Sitting.#unstored.delete(this.listener);
    withStorage(() => localStorage.removeItem(this.key));
  }

  /** Hand the results file to the browser as a download. Returns its name. */
  download() {
    const name = (this.name || "listener").replace(/[\x00-\x1f<>:"/\\|?*]|^\./g, "_").slice(0, 50);
    const href = URL.createObjectURL(new Blob([this.#resultsText()], { type: "application/octet-stream" }));
    const link = element("a", { href, download: `${name} ${this.listener.slice(0, 8)}${plan.suffix}` });
    link.click();
    return link.download;
  }

  /** Laid out as the program does it, so that a file that breaks off keeps its whole items. */
  #resultsText() {
    // An unfinished item is written as a new one, or the file would reveal its sounds.
    const sheets = this.sheets
      .map((sheet) => (sheet.done ? sheet : blankSheet(sheet.item)))
      .map((sheet) => {
        const { name, stimuli } = plan.items[sheet.item];
        return { ...sheet, item: name, order: sheet.order.map((index) => stimuli[index]) };
      });
    const { listener, name, started, answers, resampled_to } = this;
    const content = { ...plan.results, listener, name, started, answers, resampled_to, sheets };
    const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return JSON.stringify(content, null, 1).replace(/[\x7f-\uffff]/g, escaped);
  }
}
