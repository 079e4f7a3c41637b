// The fields of the forms that a question can hold.

import { h } from "./dom.js";
import { t } from "./language.js";
import { sessionName } from "./parts.js";
import { store } from "./store.js";

export const field = (label, input, hint) =>
  h("label.field", h("span", label), input, hint && h("small", hint));

export const sideBySide = (...fields) => h("div.pair", fields);

export const numberField = (label, name, value, attributes) =>
  field(label, h("input", { type: "number", name, value, min: 1, ...attributes }));

export function textField(label, name, value = "") {
  const area = h("textarea", { name, rows: 4, required: true });
  area.value = value; // Not as a child, whose hidden characters would come back as escapes.
  return field(label, area);
}

export const choiceField = (label, name, choices, chosen) =>
  field(
    label,
    h(
      "select",
      { name },
      choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
    ),
  );

/** The sessions that can be given a grant or a wake. */
export const wakeable = () => store.loaded.status.sessions.filter((each) => !each.parent && !each.gone);

export const sessionField = () =>
  choiceField(
    t("Session"),
    "session",
    wakeable().map(({ id }) => [id, sessionName(id)]),
  );

/** A box for each tool set, with what the set allows. */
export const toolsField = () =>
  h(
    "fieldset",
    h("legend", t("While you are away, it may")),
    Object.entries(store.loaded.status.tool_sets).map(([name, meaning]) =>
      tick(`tool ${name}`, [meaning, " ", h("code", name)], name === "read"),
    ),
  );

export const tick = (name, label, checked) =>
  h("label.tick-box", h("input", { type: "checkbox", name, checked }), h("span", label));

export const toolsIn = (values) =>
  Object.keys(values)
    .filter((name) => name.startsWith("tool "))
    .map((name) => name.slice("tool ".length));

/** The named fields as numbers, without those that were left empty. */
export const numbersIn = (values, ...names) =>
  Object.fromEntries(names.filter((name) => values[name]).map((name) => [name, Number(values[name])]));
