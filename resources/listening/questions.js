// The page with the organiser's consent text and questions. The browser checks what is required.
"use strict";

/** Fill the form afresh. `proceed` gets the answers as pairs of a question and its answer. */
function askQuestions(proceed) {
  const form = byId("before");
  byId("consent").hidden = !plan.consent;
  byId("consent-text").textContent = plan.consent;
  Object.assign(byId("agree"), { checked: false, required: Boolean(plan.consent) });
  byId("questions").hidden = !plan.questions.length;
  byId("questions").replaceChildren(...plan.questions.map(questionField));
  byId("needed").style.visibility = plan.questions.some((each) => each.required) ? "" : "hidden";
  form.onsubmit = (event) => {
    event.preventDefault();
    const given = new FormData(form);
    proceed(plan.questions.map(({ text }, index) => [text, (given.get(`answer-${index}`) ?? "").trim()]));
  };
}

function questionField({ text, choices, required }, index) {
  const name = `answer-${index}`;
  const caption = required ? `${text} *` : text;
  if (!choices.length) {
    const input = element("input", { name, required, maxLength: plan.longest_answer, autocomplete: "off", dir: "auto" });
    if (required) input.pattern = ".*\\S.*";
    return element("label", { dir: "auto" }, caption, input);
  }
  const options = choices.map((value) =>
    element("label", { className: "tick" }, element("input", { type: "radio", name, value, required }), value),
  );
  const legend = element("legend", {}, caption);
  return element("fieldset", { dir: "auto" }, legend, element("div", { className: "row" }, ...options));
}
