// The Overview page: what needs the user, then sessions, grants and next wakes.

import { action } from "./actions.js";
import { h } from "./dom.js";
import { near, number, relative, sum, time } from "./format.js";
import { t } from "./language.js";
import { COLUMNS } from "./ledger.js";
import { needs } from "./needs.js";
import * as parts from "./parts.js";
import { href, whyLink } from "./view.js";

const { badge, empty, rows, section, sessionLink } = parts;

export function draw(loaded) {
  const { status } = loaded;
  const waiting = needs(status);
  const calm = empty(
    "check",
    t("Nothing needs you"),
    t("Approvals, proposed grants and woken turns appear here."),
  );
  return [
    summary(loaded, waiting.length),
    h(
      "div.columns",
      section("needs", t("Needs you"), waiting.length ? waiting : h("div.card", calm)),
      h("div.side", sessions(status), grants(loaded), nextWakes(status), passes(status)),
    ),
  ];
}

function summary({ view, status, ledger, opening }, count) {
  const since = (of) =>
    sum(
      ledger.days.map((day) => {
        const before = opening.days.find((each) => each.day === day.day);
        return Math.max(0, of(day) - (before ? of(before) : 0));
      }),
    );
  const now = [t("All is quiet"), t("1 thing needs you")][count] ?? t("{n} things need you", { n: count });
  const then =
    [t("All was quiet"), t("1 thing needed you")][count] ?? t("{n} things needed you", { n: count });
  const span = t("Figures from {start} to {end}", {
    start: time(opening.time, "full"),
    end: time(status.time, "full"),
  });
  return h(
    "div.summary",
    h("div", h("h1", view.at ? then : now), h("p.meta", span)),
    h(
      "dl.figures",
      COLUMNS.map(([label, of]) => h("div", h("dt", label), h("dd", number(since(of))))),
    ),
  );
}

function sessions(status) {
  const shown = status.sessions.filter((each) => each.busy || !each.parent);
  shown.sort((a, b) => b.busy - a.busy || new Date(b.active_at) - new Date(a.active_at));
  const row = (session) =>
    h(
      "li.row",
      { "data-key": session.id },
      h("span.pulse", {
        "data-tone": session.busy ? "accent" : "plain",
        title: session.busy ? t("busy") : t("idle"),
      }),
      h(
        "div.grow",
        h("div.title", sessionLink(session.id), parts.machine(session.node), states(session)),
        h("p.meta.line", parts.sessionName(session.id) === session.id ? session.title : session.cwd),
      ),
      !session.busy &&
        h("a.button.quiet", { href: href({ asleep: session.id, why: null }) }, t("Why asleep?")),
      !status.paused && !session.parent && pauseButton(session),
    );
  const none = empty("person", t("No sessions yet"), t("Run “wakeledger dsh install”, then start DSH."));
  return section("sessions", t("Sessions"), shown.length ? rows(shown, row) : h("div.card", none));
}

const states = (session) => [
  parts.taintBadge(session.taint),
  session.busy && badge(session.lead === "human" ? t("with you") : t("awake"), "accent"),
  session.paused && badge(t("paused"), "warn"),
  session.gone ? badge(t("gone"), "plain") : !session.host_connected && badge(t("host not connected"), "plain"),
];

const pauseButton = ({ id, paused }) =>
  action(paused ? t("Resume") : t("Pause"), paused ? "resume" : "pause", { session: id }, { look: "quiet" });

function grants({ status, ledger }) {
  const used = new Set(status.triggers.map((trigger) => trigger.grant));
  const shown = status.grants.filter(
    (each) =>
      each.basis !== "approval" &&
      (each.state === "live" || (each.state === "exhausted" && used.has(each.id))),
  );
  const row = (grant) => {
    const purpose = ledger.grants.find((each) => each.grant === grant.id)?.purpose;
    const confirm = t(
      "Revoke grant {id}? Its triggers stop waking, and a turn that runs under it is stopped.",
      grant,
    );
    return h(
      "li.row",
      { "data-key": grant.id },
      h(
        "div.grow",
        h(
          "div.title",
          h("a.line", { href: whyLink(grant.position), title: grant.terms }, purpose ?? grant.id),
          h(
            "span.meta.line",
            t("{tools} · ends {when}", {
              tools: grant.tools.join(", ") || t("no tools"),
              when: relative(grant.expires, status.time),
            }),
          ),
        ),
        budget(grant),
      ),
      action(t("Revoke"), "revoke", { grant: grant.id }, { look: "quiet", confirm }),
    );
  };
  const none = empty(
    "key",
    t("Nothing may wake"),
    t("Ask your agent for a reminder, or type “/wake grant”."),
  );
  return section("grants", t("Grants"), shown.length ? rows(shown, row) : h("div.card", none));
}

function budget(grant) {
  const [spent, most] = grant.wakes
    ? [grant.wakes_spent, grant.wakes]
    : [grant.wakes_today, grant.wakes_per_day];
  if (!most) return null;
  const label = grant.wakes
    ? t("{spent} of {most} wakes", { spent, most })
    : t("{spent} of {most} today", { spent, most });
  const meter = { role: "meter", "aria-label": label, "aria-valuenow": spent, "aria-valuemax": most };
  return h(
    "div.budget",
    h(
      "div.meter",
      { ...meter, "data-tone": spent < 0.9 * most ? "accent" : "warn" },
      h("div", { style: `width: ${Math.min(100, (100 * spent) / most)}%` }),
    ),
    h("span.meta", label),
  );
}

function nextWakes(status) {
  const coming = status.triggers.filter(
    (each) => each.state === "armed" || (each.state === "spent" && each.waiting),
  );
  const soonest = (trigger) => (trigger.waiting ? 0 : new Date(trigger.due ?? "9999"));
  coming.sort((a, b) => soonest(a) - soonest(b));
  const row = (trigger) =>
    h(
      "li.row",
      { "data-key": trigger.id },
      h(
        "div.grow",
        h(
          "div.title",
          h("a.line", { href: whyLink(trigger.position) }, trigger.title ?? trigger.note ?? trigger.schedule),
          trigger.waiting > 0 && badge(t("waiting"), "warn"),
        ),
        h(
          "p.meta",
          sessionLink(trigger.session),
          trigger.kind !== "at" && (trigger.title ?? trigger.note) && h("span", trigger.schedule),
          trigger.held && h("span", parts.prose(trigger.held)),
        ),
      ),
      trigger.due &&
        h(
          "div.due",
          h("time", near(trigger.due, status.time)),
          h("p.meta", relative(trigger.due, status.time)),
        ),
    );
  const none = empty(
    "moon",
    t("No wake is planned"),
    t("Alarms and watches are listed here, soonest first."),
  );
  return section("wakes", t("Next wakes"), coming.length ? rows(coming, row) : h("div.card", none));
}

function passes(status) {
  const unused = status.approvals.filter((each) => each.state === "approved");
  const row = (pass) =>
    h(
      "li.row",
      { "data-key": pass.id },
      h("a.grow.line", { href: whyLink(pass.position) }, pass.call),
      action(t("Take back"), "reject", { approval: pass.id }, { look: "quiet" }),
    );
  return unused.length > 0 && section("passes", t("Approved, not yet run"), rows(unused, row));
}
