// The Wakes page: what comes next, and all that the agent is allowed while nobody is there.

import { action, canAct } from "./actions.js";
import { addButton, cancelButton, isAlarm, moveButton, runButton } from "./alarms.js";
import { channels } from "./channels.js";
import { h } from "./dom.js";
import { dollars, near, relative } from "./format.js";
import { lessons } from "./gate.js";
import {
  allows,
  giveButton,
  grantName,
  renewButton,
  revokeButton,
  triggerName,
  triggersOf,
} from "./grants.js";
import { circumstances, t } from "./language.js";
import * as parts from "./parts.js";
import { store } from "./store.js";
import { whyLink } from "./view.js";

const { badge, empty, item, rows, section, sessionLink } = parts;

export function draw({ status }) {
  return [
    parts.pageHeading(t("Wakes"), t("What comes next, and what the agent may do while you are away.")),
    h(
      "div.columns.even",
      h("div.side", nextWakes(status), !circumstances.demo && channels(status)),
      h("div.side", grants(status), passes(status), lessons(status)),
    ),
  ];
}

/** The triggers that have yet to fire or to be delivered, soonest first. A pause does not change their order. */
export function coming(status) {
  const soonest = (trigger) => (trigger.waiting ? 0 : new Date(trigger.due ?? "9999"));
  return status.triggers
    .filter((each) => each.state !== "spent" || each.waiting)
    .toSorted((a, b) => soonest(a) - soonest(b));
}

export const willWake = (trigger) =>
  trigger.mode === "wake" && !trigger.blocked && trigger.state !== "suspended";

/** The button that lifts what keeps a trigger from waking, if the page has one. */
export function remedyButton({ remedy, grant: id, session }) {
  const { status } = store.loaded;
  const grant = status.grants.find((each) => each.id === id);
  if (remedy === "renew") return grant?.renewal && renewButton(grant, "plain", true);
  if (remedy !== "resume") return null;
  return status.paused ? action(t("Resume all"), "resume", {}) : action(t("Resume"), "resume", { session });
}

function nextWakes(status) {
  const remedy = (trigger) => remedyButton({ ...trigger, ...trigger.blocked });
  const row = (trigger) =>
    item(
      "li.row.wraps",
      trigger.id,
      h(
        "div.grow",
        h(
          "div.title",
          h("a.line", { href: whyLink(trigger.position), title: trigger.note }, triggerName(trigger)),
          trigger.waiting > 0 && !trigger.blocked && badge(t("waiting"), "warn"),
          trigger.mode !== "wake" && badge(t("wakes nobody"), "plain"),
        ),
        h(
          "p.meta",
          sessionLink(trigger.session),
          trigger.kind !== "at" && trigger.name !== trigger.schedule && h("span", trigger.schedule),
          trigger.blocked
            ? h("span.notice", t("It will not wake: {why}.", trigger.blocked))
            : trigger.held && h("span", parts.prose(trigger.held)),
          trigger.blocked && !remedy(trigger) && canAct() && h("span", parts.prose(trigger.blocked.advice)),
        ),
      ),
      trigger.due &&
        !trigger.blocked &&
        h(
          "div.due",
          h("time", near(trigger.due, status.time)),
          h("p.meta", relative(trigger.due, status.time)),
        ),
      h(
        "div.buttons",
        trigger.blocked ? remedy(trigger) : isAlarm(trigger) && runButton(trigger),
        isAlarm(trigger) && moveButton(trigger),
        cancelButton(trigger),
      ),
    );
  const listed = coming(status);
  const none = empty(
    "moon",
    t("No wake is planned"),
    t("Alarms and watches are listed here, soonest first."),
  );
  return section("wakes", t("Next wakes"), listed.length ? rows(listed, row) : none, addButton());
}

function grants(status) {
  const shown = status.grants.filter(
    (each) =>
      each.basis !== "approval" &&
      (each.state === "live" || (each.state === "exhausted" && (each.standing || triggersOf(each).length))),
  );
  const row = (grant) =>
    item(
      "li.row.wraps",
      grant.id,
      h(
        "div.grow",
        h(
          "div.title",
          h("a.line", { href: whyLink(grant.position), title: grant.terms }, grantName(grant.id)),
          grant.state !== "live" && parts.grantBadge(grant.state),
        ),
        h(
          "p.meta",
          sessionLink(grant.session),
          h("span", t("ends {when}", { when: relative(grant.expires, status.time) })),
          h("span", allows(grant)),
        ),
        budget(grant),
      ),
      h("div.buttons", renewButton(grant, grant.state === "live" ? "quiet" : "plain"), revokeButton(grant)),
    );
  const none = empty(
    "key",
    t("Nothing may wake"),
    t("A grant says when a session may wake and what it may do. Give one, or ask your agent for a reminder."),
  );
  return section("grants", t("Grants"), shown.length ? rows(shown, row) : none, giveButton());
}

function budget({ wakes, wakes_spent, wakes_per_day, wakes_today, usd, usd_spent }) {
  return [
    wakes
      ? meter(wakes_spent, wakes, t("{spent} of {most} wakes", { spent: wakes_spent, most: wakes }))
      : wakes_per_day &&
        meter(
          wakes_today,
          wakes_per_day,
          t("{spent} of {most} today", { spent: wakes_today, most: wakes_per_day }),
        ),
    usd && meter(usd_spent, usd, t("{spent} of {most}", { spent: dollars(usd_spent), most: dollars(usd) })),
  ];
}

function meter(spent, most, label) {
  const values = { role: "meter", "aria-label": label, "aria-valuenow": spent, "aria-valuemax": most };
  return h(
    "div.budget",
    h(
      "div.meter",
      { ...values, "data-tone": spent < 0.9 * most ? "accent" : "warn" },
      h("div", { style: `width: ${Math.min(100, (100 * spent) / most)}%` }),
    ),
    h("span.meta", label),
  );
}

function passes(status) {
  const unused = status.approvals.filter((each) => each.state === "approved");
  const row = (pass) =>
    item(
      "li.row",
      pass.id,
      h("a.grow.line", { href: whyLink(pass.position) }, pass.call),
      action(t("Take back"), "reject", { approval: pass.id }, { look: "quiet" }),
    );
  return unused.length > 0 && section("passes", t("Approved, not yet run"), rows(unused, row));
}
