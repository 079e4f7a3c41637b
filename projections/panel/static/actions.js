// The buttons that change something, and the dialog in which they ask first.

import { Refusal, mayAct, post } from "./api.js";
import { h } from "./dom.js";
import { circumstances, t } from "./language.js";
import { prose } from "./parts.js";
import { logChanged, store } from "./store.js";
import { view } from "./view.js";

const TOAST_MS = 7000;
const running = new Set();
let toastTimer;

addEventListener("hashchange", () => document.getElementById("toasts").replaceChildren());

/** Nothing can be changed while a past moment is shown, or through a read-only link. */
export const canAct = () => mayAct() && !view().at && !store.loaded?.view.at;

/**
 * Send `POST /v1/actions/<name>`, and answer with the service's words. `done` takes the place of their first
 * line, where that is written for a terminal. The other lines hold terms and warnings, and stay.
 */
export async function send(name, body, done) {
  const [first, ...others] = (await post(`/v1/actions/${name}`, body)).text.split("\n");
  return [done ?? first, ...others].join("\n");
}

/** A button for one action. `confirm` gives a question to ask first. `look` is plain, primary or quiet. */
export function action(label, name, body, { confirm, done, key = JSON.stringify([name, body]), look } = {}) {
  const submit = () => send(name, body, done);
  return control(label, key, confirm ? () => ask({ ...confirm(), label, submit }) : submit, look);
}

/** A button that calls `run`, and shows the words that it answers with, if it has any. */
export function control(label, key, run, look = "plain") {
  if (!canAct()) return null;
  const offline = store.connection === "lost";
  const onclick = async (event) => {
    // The second half of a double click would land on whatever moved up into this place.
    if (event.detail > 1 || offline || running.has(key)) return;
    const nearby = neighbours(event.currentTarget);
    running.add(key);
    store.draw();
    const [words, tone] = await run().then(
      (text) => [text, "good"],
      (error) => [failure(error), "bad"],
    );
    // The words may name something new. A service that is down would keep the reload waiting.
    if (tone === "good") await logChanged();
    else logChanged();
    if (words) toast(words, tone);
    running.delete(key);
    store.draw();
    if (document.activeElement === document.body)
      nearby
        .find((each) => each?.isConnected && each.matches("button, [tabindex]"))
        ?.focus({ preventScroll: true });
  };
  // Not `disabled`, which would take the keyboard's focus away.
  const busy = (offline || running.has(key)) && "true";
  return h(`button.button.${look}`, { onclick, "aria-disabled": busy, "data-key": key }, label);
}

/** Where the focus goes if a button is gone afterwards. Never to another button, which Enter would press. */
function neighbours(button) {
  const item = button.closest("[tabindex]");
  return [button, item, item?.nextElementSibling, item?.closest("section"), button.closest("main, .sheet")];
}

const failure = (error) =>
  error instanceof Refusal
    ? error.message
    : t("The service did not answer. Check whether the change was made before you try again.");

/**
 * Put a question, and call `submit` with the values of its fields if the answer is `label`. A refusal is shown
 * in the dialog, which stays open so that nothing typed is lost. Resolves to what `submit` answered.
 */
export function ask({ title, content, label, submit, changed = () => {} }) {
  const dialog = document.getElementById("question");
  const refusal = h("p.caution", { role: "alert" });
  const values = () => Object.fromEntries(new FormData(form));
  const yes = submit && h("button.button.primary", label);
  const no = { type: "button", onclick: () => dialog.close() };
  let answer;
  const onsubmit = async (event) => {
    event.preventDefault();
    yes.disabled = true;
    try {
      answer = await submit(values());
      dialog.close();
    } catch (error) {
      refusal.textContent = failure(error);
    }
    yes.disabled = false;
  };
  const form = h(
    "form",
    { onsubmit, oninput: () => changed(values(), form) },
    h("h2", title),
    content,
    refusal,
    h("div.buttons", h("button.button.plain", no, submit ? t("Not now") : t("Close")), yes),
  );
  dialog.setAttribute("aria-label", title);
  dialog.replaceChildren(form);
  changed(values(), form);
  dialog.showModal();
  dialog.scrollTop = 0;
  return new Promise((resolve) => (dialog.onclose = () => resolve(answer)));
}

function toast(text, tone) {
  const toasts = document.getElementById("toasts");
  // A command would act on the user's own log, and not on the demo's.
  const lines = text
    .split("\n")
    .filter((line, index) => !(circumstances.demo && index && line.includes("`")));
  toasts.replaceChildren(h("p.toast", { "data-tone": tone }, prose(lines.join("\n"))));
  // A popover lies above an open drawer only if it was shown later.
  toasts.hidePopover();
  toasts.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toasts.replaceChildren(), TOAST_MS + 20 * text.length);
}
