// The Activity page: the log's events, newest first.

import { get } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { t } from "./language.js";
import * as parts from "./parts.js";
import { view as currentView, whyLink } from "./view.js";

const { empty, filter, section, sessionName } = parts;
const PAGE = 50;
const MAX_REQUESTS = 20;
const CONTEXT_CHARS = 60;

const happened = (event) => event.type !== "turn.ended" || event.body.outcome !== "completed";
const KINDS = {
  messages: { label: t("Messages"), type: ["message.seen"] },
  wakes: { label: t("Wakes"), type: ["wake.admitted"] },
  refused: { label: t("Wakes refused"), type: ["wake.refused"] },
  calls: { label: t("Tool calls"), type: ["gate.decided", "approval.answered", "approval.expired"] },
  allowed: {
    label: t("Calls allowed"),
    type: ["gate.decided"],
    keep: (event) => event.body.outcome === "allow",
  },
  stopped: { label: t("Calls stopped"), stopped: true },
  failures: {
    label: t("Failures and limits"),
    type: ["turn.ended", "turn.rejected", "limit.reached", "notice.withdrawn", "call.ended", "job.ended"],
    keep: (event) => happened(event) && !["ok", "denied"].includes(event.body.status),
  },
  grants: { label: t("Grants"), type: ["grant.proposed", "grant.bound", "grant.revoked", "grant.expired"] },
  all: { label: t("Every event") },
};
const MAIN = {
  type: [...new Set(Object.values(KINDS).flatMap((kind) => kind.type ?? []))],
  keep: (event) => happened(event) && event.type !== "call.ended" && event.body.status !== "ok",
};

/** One request searches only so far, so go on asking until the page is full. */
export async function load({ at, session, type: name, query, cursor }) {
  const { type, stopped, keep = () => true } = KINDS[name] ?? (query ? KINDS.all : MAIN);
  const wanted = { at, session, type, stopped, grep: query, order: "newest", limit: 2 * PAGE };
  const items = [];
  let next = cursor;
  for (let asked = 0; asked < MAX_REQUESTS; asked++) {
    const page = await get("events", { ...wanted, cursor: next });
    items.push(...page.items.filter(keep));
    next = page.next;
    if (!next || items.length > PAGE || currentView().query !== query) break;
  }
  return items.length > PAGE
    ? { items: items.slice(0, PAGE), next: items[PAGE - 1].position }
    : { items, next };
}

export function draw({ view, status, page }) {
  const roots = status.sessions.filter((each) => !each.parent).map((each) => each.id);
  const sessions = [...new Set([...roots, view.session].filter(Boolean))].map((id) => [id, sessionName(id)]);
  const kinds = Object.entries(KINDS).map(([kind, { label }]) => [kind, label]);
  const days = Map.groupBy(page.items, (event) => time(event.time, "day"));
  const row = (event) => eventRow(event, view.query);
  return [
    parts.pageHeading(
      t("Activity"),
      t(
        "All that was said, woken, run and stopped, newest first. A click on an event tells why it happened.",
      ),
      parts.searchBox(t("Search commands and replies")),
      filter(view, "session", t("All sessions"), sessions),
      filter(view, "type", view.query ? t("Any kind") : t("Main events"), kinds),
    ),
    [...days].map(([day, events]) => section(day, day, h("ul.card.rows", events.map(row)))),
    !days.size && nothing(view, page.next),
    parts.pager(view, page.next),
  ];
}

function nothing({ session, type, query, at, cursor }, next) {
  if (next)
    return empty("moon", t("Nothing found so far"), t("The log goes further back. “Older” searches on."));
  if (session || type || query || at || cursor)
    return empty("moon", t("No such events"), t("Widen the filters, or move to a later moment."));
  return empty("moon", t("Nothing has happened yet"), t("Messages, wakes and tool calls are listed here."));
}

const eventRow = (event, query) =>
  h(
    "li.row.event",
    { "data-key": event.position },
    h("time", time(event.time, "seconds")),
    parts.eventSymbol(event),
    h("a.grow", { href: whyLink(event.position) }, query ? found(event, query) : event.summary),
    parts.machine(event.node),
    event.session && parts.sessionLink(event.session),
  );

/** The event's sentence with the match marked or, if the sentence leaves the match out, a line that has it. */
function found({ summary, text }, query) {
  const marked = (words, context) => {
    const start = words.toLowerCase().indexOf(query.toLowerCase());
    const end = start + query.length;
    const before = words.slice(Math.max(0, start - context), start);
    return start >= 0 && [before, h("mark", words.slice(start, end)), words.slice(end, end + context)];
  };
  const values = text.arguments ? parts.argumentsOf(text.arguments).map(([, value]) => String(value)) : [];
  const deeper = [...values, ...Object.values(text)].map((words) => words && marked(words, CONTEXT_CHARS));
  const line = deeper.find(Boolean);
  return marked(summary, summary.length) || [summary, line && h("p.meta", h("code", "…", line, "…"))];
}
