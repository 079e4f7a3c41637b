// The Activity page: the log's events, newest first.

import { get } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { t } from "./language.js";
import { empty, eventSymbol, filter, machine, pager, section, sessionLink, sessionName } from "./parts.js";
import { whyLink } from "./view.js";

const KINDS = {
  messages: [t("Messages"), ["message.seen"]],
  wakes: [t("Wakes and refusals"), ["wake.admitted", "wake.refused", "notice.withdrawn", "turn.rejected"]],
  calls: [t("Tool calls"), ["gate.decided", "approval.answered", "approval.expired"]],
  grants: [t("Grants"), ["grant.proposed", "grant.bound", "grant.revoked", "grant.expired"]],
  all: [t("Every event"), null],
};
const MAIN = Object.values(KINDS).flatMap(([, types]) => types ?? []);

export const load = ({ at, session, type, cursor }) =>
  get("events", {
    at,
    session,
    cursor,
    type: KINDS[type] ? KINDS[type][1] : MAIN,
    order: "newest",
    limit: 50,
  });

export function draw({ view, status, page }) {
  const sessions = new Set([...status.sessions.map((each) => each.id), view.session].filter(Boolean));
  const days = Map.groupBy(page.items, (event) => time(event.time, "day"));
  return [
    h(
      "div.summary",
      h("h1", t("Activity")),
      h(
        "div.buttons",
        filter(
          view,
          "session",
          t("All sessions"),
          [...sessions].map((id) => [id, sessionName(id)]),
        ),
        filter(
          view,
          "type",
          t("Main events"),
          Object.entries(KINDS).map(([kind, [label]]) => [kind, label]),
        ),
      ),
    ),
    [...days].map(([day, events]) => section(day, day, h("ul.card.rows", events.map(row)))),
    !days.size &&
      h("div.card", empty("moon", t("No such events"), t("Widen the filters, or move to a later moment."))),
    pager(view, page.next),
  ];
}

const row = (event) =>
  h(
    "li.row.event",
    { "data-key": event.position },
    h("time", time(event.time, "seconds")),
    eventSymbol(event),
    h("a.grow", { href: whyLink(event.position) }, event.summary),
    machine(event.node),
    event.session && sessionLink(event.session),
  );
