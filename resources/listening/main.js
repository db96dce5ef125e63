// The order of the pages: a welcome, consent and questions, training, the items, and thanks.
"use strict";

const transport = new Transport();
const panel = plan.trials ? new AbxPanel(store, goOn) : new RatingPanel(store);
let sitting = null;
let sheet = null; // the one on screen, which in training is not one of the sitting's
let examples = 0; // how many training pages have been shown
let since = null; // when the time spent on the sheet was last counted; null while it loads

function show(id, focus) {
  player.stop();
  sheet = since = null;
  for (const page of document.querySelector("main").children) page.hidden = page.id !== id;
  focus.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** The tab remembers its listener, so that a reload leads straight back to their page. */
function setSitting(chosen) {
  sitting = chosen;
  withStorage(() => sessionStorage.setItem(KEY, chosen?.listener ?? ""));
}

function store() {
  if (since !== null) {
    const now = performance.now();
    sheet.milliseconds += Math.round(now - since);
    since = now;
  }
  sitting?.store();
}

function greet() {
  setSitting(null);
  const sittings = Sitting.all();
  byId("sittings").replaceChildren(...sittings.map(sittingRow));
  byId("earlier").hidden = !sittings.length;
  byId("name").value = "";
  show("welcome", byId("name"));
}

function sittingRow(each) {
  const begun = new Date(each.started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const text = `${each.name || "No name"}: ${each.finished} of ${each.sheets.length} done, begun ${begun}`;
  const save = element("button", { hidden: !each.finished, onclick: () => each.download() }, "Save the file");
  const resume = element("button", { onclick: () => takeUp(each.listener) }, each.current ? "Continue" : "Open");
  return element("li", { className: "row" }, element("span", { className: "grow" }, text), save, resume);
}

function start(event) {
  event.preventDefault();
  const name = byId("name").value.trim();
  // A listener who started again would count twice.
  const own = Sitting.all().find((each) => name && each.name.toLowerCase() === name.toLowerCase());
  const question = `${own?.name} has ${own?.current ? "begun" : "finished"} this test. Is that you?`;
  if (own && confirm(`${question}\n\nOK goes on there. Cancel starts as someone else.`)) {
    return takeUp(own.listener);
  }
  const begin = (answers) => {
    const fresh = Sitting.start(name, answers);
    fresh.store();
    takeUp(fresh.listener);
  };
  if (!plan.consent && !plan.questions.length) return begin([]);
  askQuestions(begin);
  show("before", document.querySelector("#before h1"));
}

/** The sitting is read again, since another tab may have gone on with it. */
function takeUp(listener) {
  const found = Sitting.all().find((each) => each.listener === listener);
  if (!found) return greet();
  setSitting(found);
  examples = 0;
  if (sitting.isTrained) showCurrent();
  else train();
}

/** A training page's sounds are shuffled apart from those of the test. */
function train() {
  present(blankSheet(examples++ % plan.items.length), "Training", "Begin the test", true);
}

function goOn() {
  sheet.done = sitting.isTrained = true;
  store();
  showCurrent();
}

function showCurrent() {
  const [number, count] = [sitting.finished + 1, sitting.sheets.length];
  if (sitting.current) present(sitting.current, `Item ${number} of ${count}`, number < count ? "Next" : "Finish", false);
  else thank();
}

async function present(shown, heading, verb, training) {
  show("listening", byId("heading"));
  sheet = shown;
  byId("heading").textContent = heading;
  byId("advice").textContent = training ? `${plan.training}\n${panel.advice}` : panel.advice;
  byId("next").textContent = verb;
  byId("another").hidden = !training || plan.items.length < 2;
  byId("controls").disabled = true;
  panel.present(shown, training);
  byId("status").textContent = "Loading the sounds…";
  try {
    const buffers = await stimuli.decoded(shown.item);
    if (sheet !== shown) return; // the listener has left meanwhile
    player.load(panel.tracks(shown).map((index) => buffers[index]), plan.items[shown.item].fade);
  } catch (error) {
    return showFailure(`This browser cannot play the sounds (${error.message}). Try another one, or ask for a new copy of this file.`);
  }
  transport.showTicks();
  byId("status").textContent = "";
  panel.present(shown, training);
  byId("controls").disabled = false;
  since = performance.now();
}

function thank() {
  const trials = sitting.sheets.flatMap((each) => each.trials);
  const correct = trials.filter(([x, answer]) => x === answer).length;
  byId("score").textContent = trials.length ? `${correct} of your ${trials.length} answers were correct.` : "";
  byId("saved").textContent = "";
  show("thanks", byId("save"));
}

function onKey(event) {
  if (since === null || event.altKey) return;
  const letter = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.ctrlKey || event.metaKey) {
    if (letter !== "Enter") return;
    event.preventDefault();
    if (!event.repeat && !byId("next").hidden) byId("next").click();
  } else if (event.target === byId("comment")) {
    if (letter === "Enter" || letter === "Escape") byId("heading").focus();
  } else {
    // On some keyboards the digits need Shift, so their keys are also known by position.
    const action = panel.keys[letter] ?? transport.keys[letter] ?? panel.keys[event.code.replace("Digit", "")];
    if (!action) return;
    event.preventDefault();
    action(event);
  }
}

document.title = byId("title").textContent = plan.title;
byId("about").textContent = plan.about;
byId("instructions").textContent = plan.instructions;
byId("task").textContent = plan.task;
byId("start").onsubmit = start;
byId("back").onclick = byId("again").onclick = greet;
byId("another").onclick = train;
byId("next").onclick = goOn;
byId("pause").onclick = () => {
  store();
  greet();
};
byId("save").onclick = () => {
  byId("saved").textContent = `Look for “${sitting.download()}” among your downloads, and send that file.`;
};
byId("forget").onclick = () => {
  if (!confirm("Remove your answers from this browser? Only a file that you have saved will hold them.")) return;
  sitting.forget();
  greet();
};
addEventListener("keydown", onKey);
addEventListener("keyup", (event) => {
  // Space is for playback, and must not also press the button that has the focus.
  if (event.key === " " && since !== null && event.target !== byId("comment")) event.preventDefault();
});
addEventListener("beforeunload", (event) => {
  if (since !== null) store();
  if (Sitting.atRisk) event.preventDefault();
});
addEventListener("storage", (event) => {
  // Another tab has gone on with this listener. Saving from here would undo its answers.
  if (event.key === sitting?.key) greet();
});

withStorage(() => {
  localStorage.setItem(KEY, "");
  localStorage.removeItem(KEY);
});
takeUp(withStorage(() => sessionStorage.getItem(KEY)));
if (!sheet) stimuli.decoded(0).catch(() => {}); // ready for the training, which reports any failure
