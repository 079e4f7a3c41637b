// The Memory page: what the companion remembers, and what it may not use until a human accepts it.

import { action } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { t } from "./language.js";
import { badge, empty, filter, pager, section, sessionLink, whyButton } from "./parts.js";
import { go } from "./view.js";

export async function load({ at, query, path, cursor }) {
  const [listing, held] = await Promise.all([
    get("memory", { at, query, path, before: cursor, limit: 50 }),
    get("memory", { at, held: true, limit: 50 }),
  ]);
  return { listing, held: held.entries };
}

export function draw({ view, page: { listing, held } }) {
  const kept = listing.entries.filter((each) => !held.some(({ id }) => id === each.id));
  const places = Object.entries(listing.paths).map(([path, count]) => [path, `${path} (${count})`]);
  const onchange = (event) => go({ query: event.target.value, cursor: null });
  const none = places.length
    ? empty("moon", t("No such entries"), t("Try other words, or another place."))
    : empty(
        "moon",
        t("Nothing is remembered yet"),
        t("Set up the companion with “wakeledger dsh install --companion”."),
      );
  return [
    h(
      "div.summary",
      h(
        "div",
        h("h1", t("Memory")),
        h("p.meta", t("To reword or move entries, run “wakeledger memory edit”.")),
      ),
      h(
        "div.buttons",
        h("input", {
          type: "search",
          value: view.query ?? "",
          placeholder: t("Search"),
          "aria-label": t("Search"),
          onchange,
        }),
        filter(view, "path", t("Everywhere"), places),
      ),
    ),
    held.length > 0 &&
      section("held", t("Held back until you accept it"), h("ul.card.rows", held.map(entry))),
    section("kept", t("Remembered"), kept.length ? h("ul.card.rows", kept.map(entry)) : h("div.card", none)),
    pager(view, listing.more && !view.query && listing.entries.at(-1).id),
  ];
}

function entry({ id, text, path, time: written, session, taint, held }) {
  const confirm = t("Forget this entry? Its words are erased from the log for good.");
  const unverified = taint !== "clean";
  return h(
    "li.row.entry",
    { "data-key": id },
    h(
      "div.grow",
      h("p.text", text),
      h("p.meta", h("span", path), h("span", time(written, "full")), session && sessionLink(session)),
    ),
    unverified && badge(t("from untrusted text"), "warn"),
    h(
      "div.buttons",
      whyButton(id),
      action(t("Forget"), "memory_edit", { forget: [id] }, { look: "quiet", confirm }),
      unverified &&
        action(t("Accept"), "memory_accept", { entries: [id] }, { look: held ? "primary" : "plain" }),
    ),
  );
}
