// The Memory page: what the companion remembers, and what it may not use until a human accepts it.

import { action, ask, control, send } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { field, textField } from "./fields.js";
import { time } from "./format.js";
import { t } from "./language.js";
import * as parts from "./parts.js";
import { go } from "./view.js";

const { badge, empty, section } = parts;
const PAGE = 50;

export async function load({ at, query, path, cursor }) {
  const wanted = { at, query, path, limit: PAGE };
  const [listing, held] = await Promise.all([
    get("memory", { ...wanted, offset: cursor }),
    get("memory", { ...wanted, held: true }),
  ]);
  // Forgetting may have emptied the place or the page that the view names.
  const placeIsGone = path && !Object.keys(listing.paths).some((each) => `${each}/`.startsWith(`${path}/`));
  if (placeIsGone) go({ path: null, cursor: null }, { replace: true });
  else if (cursor && !listing.entries.length) go({ cursor: null }, { replace: true });
  return { listing, held: held.entries };
}

const placeName = (path) => (path === "core" ? t("Core memory") : path);

export function draw({ view, page: { listing, held } }) {
  const kept = listing.entries.filter((each) => !held.some(({ id }) => id === each.id));
  const places = Object.entries(listing.paths).map(([path, count]) => [
    path,
    `${placeName(path)} (${count})`,
  ]);
  const skipped = Number(view.cursor ?? 0);
  const range = { first: skipped + 1, last: skipped + listing.entries.length, total: listing.total };
  const none = places.length
    ? empty("moon", t("No such entries"), t("Try other words, or another place."))
    : empty(
        "moon",
        t("Nothing is remembered yet"),
        t(
          "What the companion learns about you is listed here. Set it up with `wakeledger dsh install --companion`.",
        ),
      );
  const list = (entries) => h("ul.card.rows", entries.map(entry));
  return [
    parts.pageHeading(
      t("Memory"),
      t("What the companion remembers. You can correct any entry, or have it forgotten."),
      parts.searchBox(t("Search")),
      parts.filter(view, "path", t("Everywhere"), places),
    ),
    held.length > 0 && !skipped && section("held", t("Held back until you accept it"), list(held)),
    kept.length > 0 &&
      section(
        "kept",
        t("Remembered"),
        list(kept),
        listing.total > PAGE && h("p.meta", t("{first} to {last} of {total}", range)),
      ),
    !listing.total && none,
    parts.pager(view, listing.more && range.last, t("First page"), t("Next page")),
  ];
}

function entry(memory) {
  const { id, text, path, time: written, session, taint } = memory;
  const meaning = t("The agent wrote this after reading text from outside, so a stranger may be behind it.");
  return parts.item(
    "li.row.wraps.entry",
    id,
    h(
      "div.grow",
      parts.folding(text),
      h(
        "p.meta",
        h("span", placeName(path)),
        h("span", time(written, "dated")),
        session && parts.sessionLink(session),
        memory.amended && h("span", t("corrected {time}", { time: time(memory.amended, "dated") })),
      ),
    ),
    taint !== "clean" && badge(t("from untrusted text"), "warn", meaning),
    h("div.buttons", parts.whyButton(id), correctButton(memory), forgetButton(memory), acceptButton(memory)),
  );
}

function correctButton({ id, text, path }) {
  const correct = () =>
    ask({
      title: t("Correct this memory"),
      content: [
        textField(t("What is true"), "text", text),
        field(t("Place"), h("input", { name: "path", value: path, required: true })),
      ],
      label: t("Save"),
      submit: (values) => send("memory_edit", { amend: [{ id, ...values }] }, t("The memory is corrected.")),
    });
  return control(t("Correct"), `correct ${id}`, correct, "quiet");
}

export function forgetButton({ id, text }) {
  const confirm = () => ({
    title: t("Forget this memory?"),
    content: [
      h("blockquote.said", parts.clipped(text, 600)),
      h("p", t("Its words are erased from the log for good.")),
    ],
  });
  const done = t("Forgot “{words}”.", { words: parts.clipped(text, 80) });
  return action(t("Forget"), "memory_edit", { forget: [id] }, { look: "quiet", confirm, done });
}

export function acceptButton({ id, taint }) {
  const done = t("Accepted. The companion may use it from now on.");
  return taint !== "clean" && action(t("Accept"), "memory_accept", { entries: [id] }, { done });
}
