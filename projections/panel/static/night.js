// The overview's account of each session: what was asked, what came of it, the last words, files and cost.

import { action } from "./actions.js";
import { h } from "./dom.js";
import { near, relative } from "./format.js";
import { triggerName } from "./grants.js";
import { t } from "./language.js";
import * as parts from "./parts.js";
import { drawerLink, pageLink, turnLink, whyLink } from "./view.js";
import { coming, willWake } from "./wakes.js";

const { badge, item, link, sessionLink, symbol, turnLook } = parts;
const MAX_ROWS = 6;

/** A card for each session that ran, and a row for each other one. Their order never changes. */
export function sessions(status, night) {
  const idle = status.sessions.filter(
    ({ id, parent }) => !parent && !night.sessions.some((each) => each.session === id),
  );
  const row = (session) =>
    item("li.row.wraps", session.id, heading(session.id, status), controls(session, status));
  return [
    night.sessions.map((each) => card(each, status)),
    night.sessions_left_out > 0 &&
      h("p.meta", t("Quieter sessions left out: {n}", { n: night.sessions_left_out })),
    idle.length > 0 && [h("p.meta", t("No turn in this span:")), parts.rows(idle, row, 4)],
  ];
}

function card(night, status) {
  const session = status.sessions.find((each) => each.id === night.session);
  const planned = coming(status).filter((each) => each.session === night.session && each.mode === "wake");
  const next = planned.find(willWake) ?? planned[0];
  const said = night.last_words;
  const fact = (label, ...content) => [h("dt", label), h("dd", content)];
  return item(
    "article.card.night",
    night.session,
    h(
      "header",
      heading(night.session, status),
      session && controls(session, status),
      h("span.cost", night.cost),
    ),
    h(
      "dl",
      night.asked && fact(t("You asked"), h("a.asked", { href: whyLink(night.asked_at) }, night.asked)),
      fact(t("What came of it"), runs(night, status)),
      said &&
        fact(
          t("Last words"),
          h("a.said", { href: turnLink(said.position) }, said.reply),
          parts.taintBadge(said.taint),
        ),
      night.files_changed > 0 && fact(t("Files changed"), files(night)),
      next && fact(t("Next"), nextWake(next, status)),
    ),
  );
}

function heading(id, status) {
  const session = status.sessions.find((each) => each.id === id);
  const working = status.sessions.some(
    (each) => each.busy && each.host_connected && (each.id === id || each.parent === id),
  );
  return h(
    "div.title.grow",
    h("h3", { title: session?.cwd }, sessionLink(id)),
    session && [
      session.host_name && badge(session.host_name, "plain", t("Host")),
      parts.machine(session.node),
      working && badge(session.lead === "human" ? t("with you") : t("awake"), "accent"),
      session.paused && badge(t("paused"), "warn"),
      session.gone
        ? badge(t("gone"), "plain")
        : !session.host_connected && badge(t("host not connected"), "plain"),
    ],
  );
}

function controls({ id, paused, busy }, status) {
  const [label, name] = paused ? [t("Resume"), "resume"] : [t("Pause"), "pause"];
  return h(
    "div.buttons",
    !busy && link(t("Why asleep?"), drawerLink({ asleep: id })),
    !status.paused && action(label, name, { session: id }, { look: "quiet", key: `pause ${id}` }),
  );
}

function runs(night, status) {
  const row = (run) => h("li", { "data-key": run.turns[0].position }, runRow(run, night, status));
  const earlier = night.runs.slice(0, -MAX_ROWS);
  return [
    night.runs_left_out > 0 && h("p.meta", t("Earlier turns not shown: {n}.", { n: night.runs_left_out })),
    earlier.length > 0 &&
      h(
        "details.inline",
        h("summary", t("{n} earlier", { n: earlier.length })),
        h("ol.runs", earlier.map(row)),
      ),
    h("ol.runs", night.runs.slice(-MAX_ROWS).map(row)),
  ];
}

function runRow({ last: turn, turns }, night, status) {
  const { label, tone, name } = turnLook(turn);
  const denied =
    turn.stopped.find((each) => Boolean(each.approval) === (turn.state === "needs_you")) ?? turn.stopped[0];
  // The last words have a line of their own.
  const reply = turn.position !== night.last_words?.position && turn.reply;
  const gist = denied?.call ?? turn.error ?? turn.failure?.call ?? (reply || (turn.unattended && turn.about));
  const row = (selector, attributes, verdict) =>
    h(
      selector,
      attributes,
      symbol(name, turn.quiet ? "plain" : tone),
      h("strong", { "data-tone": turn.quiet ? "plain" : tone }, verdict),
      h("span.grow.line", gist),
      h("time", near(turn.start, status.time)),
    );
  if (turns.length === 1) return row("a.run", { href: turnLink(turn.position), title: turn.headline }, label);
  const each = ({ position, start }) => h("a.chip", { href: turnLink(position) }, near(start, status.time));
  return h(
    "details",
    row("summary.run", { title: turn.about }, t("{n} quiet turns", { n: turns.length })),
    h("div.chips", turns.map(each)),
  );
}

function files({ files: paths, files_changed: count, runs: listed }) {
  const changedBy = (path) =>
    listed.findLast(({ last }) => last.changes.some((each) => each.files.some((file) => file.path === path)));
  const chip = (path) => {
    const run = changedBy(path);
    return h("a.chip", { href: run && turnLink(run.last.position) }, h("code", path));
  };
  const shown = paths.slice(0, MAX_ROWS);
  return h(
    "div.chips",
    shown.map(chip),
    count > shown.length && h("span.meta", t("{n} more", { n: count - shown.length })),
  );
}

function nextWake(trigger, status) {
  const when = trigger.due && `${near(trigger.due, status.time)} (${relative(trigger.due, status.time)})`;
  return h(
    "a",
    { href: pageLink("wakes") },
    triggerName(trigger),
    h(
      "span.meta",
      " · ",
      trigger.blocked
        ? t("It will not wake: {why}.", trigger.blocked)
        : trigger.held
          ? parts.prose(trigger.held)
          : when || trigger.schedule,
    ),
  );
}
