// The Ledger page: wakes, tool calls, tokens and money, by grant, by session and by day.

import { h } from "./dom.js";
import { dollars, number } from "./format.js";
import { grantName } from "./grants.js";
import { t } from "./language.js";
import { badge, empty, grantBadge, pageHeading, prose, section, sessionLink } from "./parts.js";
import { whyLink } from "./view.js";

/** What is counted: a label, the figure in a tally, and the kind of events that Activity lists for it. */
export const COUNTS = [
  { label: t("Wakes"), of: (tally) => tally.wakes, kind: "wakes" },
  { label: t("Refused"), of: (tally) => tally.refused, kind: "refused", reasons: (tally) => tally.refusals },
  { label: t("Calls allowed"), of: (tally) => tally.calls.allow ?? 0, kind: "allowed" },
  {
    label: t("Calls stopped"),
    of: (tally) => (tally.calls.deny ?? 0) + (tally.calls.ask ?? 0),
    kind: "stopped",
  },
];
const COLUMNS = [
  ...COUNTS,
  {
    label: t("Tokens unattended"),
    of: (tally) => tally.input_tokens + tally.cached_tokens + tally.cache_write_tokens + tally.output_tokens,
  },
  { label: t("Cost unattended"), of: (tally) => tally.usd_known || tally.unpriced, shown: cost },
];

function cost({ usd_known, unpriced }) {
  const usd = dollars(usd_known, 4);
  return unpriced ? (usd_known ? t("{usd} + unknown", { usd }) : t("unknown")) : usd;
}

export function draw({ ledger }) {
  const grant = (row) => [
    h("div.title", h("a.line", { href: whyLink(row.position) }, grantName(row.grant)), grantBadge(row.state)),
    h(
      "p.meta",
      sessionLink(row.session),
      row.wakes_left > 0 && h("span", t("wakes left: {n}", { n: row.wakes_left })),
    ),
  ];
  const session = (row) => h("div.title", sessionLink(row.session), badge(row.host_name, "plain", t("Host")));
  const part = (key, title, heading, tallies, name, total) =>
    tallies.length > 0 && section(key, title, table(ledger, heading, tallies, name, total));
  return [
    pageHeading(
      t("Ledger"),
      t("What each grant, session and day has used. Calls include those of your own turns."),
    ),
    part("days", t("By day"), t("Day"), ledger.days, (row) => row.day, ledger.total),
    part("grants", t("By grant"), t("Grant"), ledger.grants, grant),
    part("sessions", t("By session"), t("Session"), ledger.sessions, session),
    !ledger.days.length &&
      !ledger.grants.length &&
      empty("moon", t("Nothing spent yet"), t("Wakes, tool calls, tokens and money are counted here.")),
    !ledger.complete &&
      h("p.meta", prose(t("Older days and grants are left out. `wakeledger ledger` has them all."))),
  ];
}

function table({ reasons: phrases }, heading, tallies, name, total) {
  const cell = (tally, { label, of, shown, reasons }) =>
    h(
      "td",
      { "data-zero": !of(tally), "data-label": label },
      shown ? shown(tally) : number(of(tally)),
      Object.entries((tally !== total && reasons?.(tally)) || {}).map(([reason, count]) =>
        h("p.meta", count === of(tally) ? phrases[reason] : `${phrases[reason]} (${count})`),
      ),
    );
  const row = (tally, title) =>
    h(
      "tr",
      h("th", { scope: "row" }, title),
      COLUMNS.map((column) => cell(tally, column)),
    );
  return h(
    "div.card.scrolls",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          h("th", heading),
          COLUMNS.map(({ label }) => h("th", label)),
        ),
      ),
      h(
        "tbody",
        tallies.toReversed().map((tally) => row(tally, name(tally))),
      ),
      total && h("tfoot", row(total, t("Total"))),
    ),
  );
}
