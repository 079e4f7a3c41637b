// The buttons that change something. Each sends `POST /v1/actions/<name>`.

import { Refusal, mayAct, post } from "./api.js";
import { h } from "./dom.js";
import { t } from "./language.js";
import { logChanged, store } from "./store.js";
import { view } from "./view.js";

const TOAST_MS = 7000;
const running = new Set();

/** Nothing can be changed while a past moment is shown, or through a read-only link. */
export const canAct = () => mayAct() && !view().at && !store.loaded?.view.at;

/** A button for an action. `confirm` is a question to ask first. `look` is plain, primary or quiet. */
export function action(label, name, body, { look = "plain", confirm } = {}) {
  if (!canAct()) return null;
  const key = JSON.stringify([name, body]);
  const onclick = async (event) => {
    // The second half of a double click would land on whatever moved up into this place.
    if (event.detail > 1 || (confirm && !(await ask(confirm, label)))) return;
    await perform(name, body, key);
  };
  const disabled = running.has(key) || store.connection === "lost";
  return h(`button.button.${look}`, { onclick, disabled, "data-key": key }, label);
}

async function perform(name, body, key) {
  running.add(key);
  store.draw();
  try {
    toast((await post(`/v1/actions/${name}`, body)).text, "good");
  } catch (error) {
    const unanswered = t("The service did not answer. Check whether the change was made before you try again.");
    toast(error instanceof Refusal ? error.message : unanswered, "bad");
  }
  await logChanged();
  running.delete(key);
  store.draw();
}

function ask(question, label) {
  const dialog = document.getElementById("question");
  const choice = (look, text, value) =>
    h(`button.button.${look}`, { onclick: () => dialog.close(value) }, text);
  dialog.returnValue = "";
  dialog.setAttribute("aria-label", label);
  dialog.replaceChildren(
    h("div", question),
    h("div.buttons", choice("plain", t("Keep as it is"), ""), choice("primary", label, "yes")),
  );
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

export function toast(text, tone) {
  const note = h("p.toast", { "data-tone": tone }, text);
  document.getElementById("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS);
}
