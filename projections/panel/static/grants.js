// Grants: their names and terms in words, and the forms that give, renew and revoke them.

import { action, ask, control, send } from "./actions.js";
import { h } from "./dom.js";
import { numberField, numbersIn, sessionField, sideBySide, toolsField, toolsIn, wakeable } from "./fields.js";
import { DAY, listed, time } from "./format.js";
import { t } from "./language.js";
import { clipped } from "./parts.js";
import { store } from "./store.js";

const NAME_CHARS = 80;
const ANY_AMOUNT = { min: 0.01, step: "any" };

export const triggerName = (trigger) => clipped(trigger.name ?? trigger.schedule, NAME_CHARS);

export function grantName(id) {
  const purpose = store.loaded.ledger.grants.find((each) => each.grant === id)?.purpose;
  return clipped(purpose ?? t("Grant {id}", { id }), NAME_CHARS);
}

export const triggersOf = (grant) => store.loaded.status.triggers.filter((each) => each.grant === grant.id);

/** What a grant lets the agent do, with each tool set spelled out. */
export function allows({ tools, led_tools }) {
  const sets = store.loaded.status.tool_sets;
  const spelled = (names) =>
    names.map((name) => sets[name] ?? t("use {tools}", { tools: name })).join(t("; "));
  const sentences = [
    tools.length > 0 && t("It may {things}.", { things: spelled(tools) }),
    led_tools.length > 0 &&
      t("When text from outside woke it, it may {things}.", { things: spelled(led_tools) }),
  ];
  return sentences.filter(Boolean).join(" ") || t("It may reply, and use no tools.");
}

/** The exact terms, as the service words them, and what they allow. */
export const terms = (grant) => [
  h("p.reason", allows(grant)),
  h(
    "ul.terms",
    grant.terms.split("; ").map((term) => h("li", term)),
  ),
];

function budgetFields({ days, wakes, wakes_per_day, usd }) {
  const noLimit = { placeholder: t("no limit") };
  const unlessSet = (value, attributes) => ({ ...attributes, required: value != null });
  return [
    sideBySide(
      numberField(t("Days"), "days", days, { ...ANY_AMOUNT, required: true }),
      numberField(t("Wakes in all"), "wakes", wakes, unlessSet(wakes, noLimit)),
    ),
    sideBySide(
      numberField(t("Wakes a day"), "wakes_per_day", wakes_per_day, unlessSet(wakes_per_day)),
      numberField(t("US dollars in all"), "usd", usd, unlessSet(usd, { ...ANY_AMOUNT, ...noLimit })),
    ),
    h("output.reason", { name: "ends" }),
  ];
}

const budgetIn = (values) => numbersIn(values, "days", "wakes", "wakes_per_day", "usd");

function showEnd({ days }, form) {
  const known = days > 0 && days < 10_000;
  form.elements.ends.value = known
    ? t("It ends {time}.", { time: time(Date.now() + days * DAY, "dated") })
    : "";
}

const daysUntil = (instant) =>
  Math.max(
    0.1,
    Math.ceil(((new Date(instant) - new Date(store.loaded.status.time)) / DAY) * 10 - 0.001) / 10,
  );

export function giveButton() {
  const give = () =>
    ask({
      title: t("Give a grant"),
      content: [
        h(
          "p.reason",
          t("Within these terms, the session may set its own alarms and work while you are away."),
        ),
        sessionField(),
        toolsField(),
        budgetFields({ days: 2 }),
      ],
      label: t("Give the grant"),
      changed: showEnd,
      submit: (values) =>
        send("grant", { session: values.session, tools: toolsIn(values), ...budgetIn(values) }),
    });
  return wakeable().length > 0 && control(t("Give a grant"), "give", give);
}

/** Renew a grant in full or, for one that has some left, offer what is left for changing. */
export function renewButton(grant, look, inFull = grant.state !== "live" || grant.warning) {
  const label = inFull ? t("Renew") : t("Change budget");
  const { expires, wakes } = inFull ? grant.renewal : { expires: grant.expires, wakes: grant.wakes_left };
  const due = triggersOf(grant).filter((each) => each.waiting && each.mode === "wake");
  const session = store.loaded.status.sessions.find((each) => each.id === grant.session);
  const overdue = { names: listed(due.map(triggerName)) };
  const renew = () =>
    ask({
      title: `${label} · ${grantName(grant.id)}`,
      content: [
        h("p.reason", `${allows(grant)} ${t("The new budget counts from now. The other terms stay.")}`),
        budgetFields({ ...grant, wakes, days: daysUntil(expires) }),
        due.length > 0 &&
          !session.paused &&
          h(
            "p.notice",
            session.host_connected
              ? t("Overdue, so it wakes at once: {names}.", overdue)
              : t("Overdue, so it wakes as soon as its host is back: {names}.", overdue),
          ),
      ],
      label,
      changed: showEnd,
      submit: (values) => send("renew", { grant: grant.id, ...budgetIn(values) }),
    });
  return control(label, `renew ${grant.id}`, renew, look);
}

export function revokeButton(grant) {
  const confirm = () => {
    const stopping = triggersOf(grant).map((each) => h("li", `${triggerName(each)} · ${each.schedule}`));
    return {
      title: t("Revoke the grant “{name}”?", { name: grantName(grant.id) }),
      content: [
        stopping.length > 0 && [
          h("p", t("These will no longer wake the session:")),
          h("ul.bullets", stopping),
        ],
        h("p", t("A turn that runs under it is stopped.")),
      ],
    };
  };
  return action(t("Revoke"), "revoke", { grant: grant.id }, { look: "quiet", confirm });
}
