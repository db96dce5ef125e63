// The plan of the test, and helpers. Text reaches the page only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share) => `${100 * share}%`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setPressed(button, pressed) {
  button.setAttribute("aria-pressed", pressed);
}

function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text); // faster, but only in new browsers
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

/** A whole number from 0 up to, but not including, `count`. */
function randomBelow(count) {
  return Math.floor((crypto.getRandomValues(new Uint32Array(1))[0] / 2 ** 32) * count);
}

/** The numbers below `count` in random order, by Fisher and Yates's shuffle. */
function randomOrder(count) {
  const order = [...Array(count).keys()];
  for (let i = count - 1; i > 0; i--) {
    const other = randomBelow(i + 1);
    [order[i], order[other]] = [order[other], order[i]];
  }
  return order;
}

function showFailure(text) {
  Object.assign(byId("failure"), { textContent: text, hidden: false });
}

// The plan is in Base64, so that a look at the page's source shows no condition's name.
const plan = JSON.parse(new TextDecoder().decode(fromBase64(byId("plan").textContent)));
byId("plan").remove();
