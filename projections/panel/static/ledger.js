// The Ledger page: wakes, tool calls and tokens, by day and by grant.

import { h } from "./dom.js";
import { number } from "./format.js";
import { t } from "./language.js";
import { empty, grantBadge, section, sessionLink } from "./parts.js";
import { whyLink } from "./view.js";

/** Each column is a label, a function from a tally to its figure, and optionally one for a breakdown. */
export const COLUMNS = [
  [t("Wakes"), (tally) => tally.wakes],
  [t("Refused"), (tally) => tally.refused, (tally) => Object.entries(tally.refusals)],
  [t("Calls allowed"), (tally) => tally.calls.allow ?? 0],
  [t("Calls stopped"), (tally) => (tally.calls.deny ?? 0) + (tally.calls.ask ?? 0)],
  [t("Tokens unattended"), (tally) => tally.input_tokens + tally.cached_tokens + tally.output_tokens],
];

export function draw({ ledger }) {
  const none = h(
    "div.card",
    empty("moon", t("Nothing spent yet"), t("Wakes, tool calls and tokens are counted here.")),
  );
  const grant = (row) => [
    h(
      "div.title",
      h("a.line", { href: whyLink(row.position) }, row.purpose ?? row.grant),
      grantBadge(row.state),
    ),
    h(
      "p.meta",
      h("span", row.grant),
      sessionLink(row.session),
      row.wakes_left != null && h("span", t("wakes left: {n}", { n: row.wakes_left })),
    ),
  ];
  return [
    h("h1", t("Ledger")),
    section("grants", t("By grant"), ledger.grants.length ? table(t("Grant"), ledger.grants, grant) : none),
    ledger.days.length > 0 &&
      section(
        "days",
        t("By day"),
        table(t("Day"), ledger.days, (row) => row.day),
      ),
    !ledger.complete &&
      h("p.meta", t("Older days and grants are left out. “wakeledger ledger” has them all.")),
  ];
}

function table(heading, tallies, name) {
  const cell = (tally, [label, of, parts]) =>
    h(
      "td",
      { "data-zero": !of(tally), "data-label": label },
      number(of(tally)),
      parts?.(tally).map(([part, count]) => h("p.meta", `${part} ${count}`)),
    );
  const row = (tally) =>
    h(
      "tr",
      h("th", { scope: "row" }, name(tally)),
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
          COLUMNS.map(([label]) => h("th", label)),
        ),
      ),
      h("tbody", tallies.toReversed().map(row)),
    ),
  );
}
