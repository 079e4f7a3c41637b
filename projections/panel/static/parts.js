// Small pieces that the pages share.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./language.js";
import { store } from "./store.js";
import { go, href, pageLink, whyLink } from "./view.js";

const LONGEST_ID = 20;

export const badge = (text, tone, title) => h("span.badge", { "data-tone": tone, title }, text);
export const symbol = (name, tone) => h("span.symbol", { "data-tone": tone }, icon(name));
export const whyButton = (position) => h("a.button.quiet", { href: whyLink(position) }, t("Why?"));
export const words = (text) => text ?? t("[erased]");

/** Render one of the service's sentences, with the commands between backticks as code. */
export const prose = (text) => text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : piece));

export const iconButton = (name, label, onclick, attributes) =>
  h("button.button.quiet.square", { onclick, title: label, "aria-label": label, ...attributes }, icon(name));

export const section = (key, title, ...content) =>
  h("section.section", { "data-key": key, "aria-label": title }, h("h2", title), content);

export const empty = (name, heading, hint) => h("div.empty", icon(name), h("strong", heading), h("p", hint));

/** A list that shows at most `most` rows, with the others a click away. */
export function rows(items, row, most = 6) {
  const list = (some) => h("ul.rows", some.map(row));
  const more = t("{n} more", { n: items.length - most });
  return h(
    "div.card",
    list(items.slice(0, most)),
    items.length > most && h("details.more", h("summary", more), list(items.slice(most))),
  );
}

/** A menu that sets one field of the view. */
export function filter(view, name, all, choices) {
  const onchange = (event) => go({ [name]: event.target.value, cursor: null });
  const option = ([value, label]) => h("option", { value, selected: value === (view[name] ?? "") }, label);
  return h("select", { onchange, "aria-label": all, "data-key": name }, [["", all], ...choices].map(option));
}

export const pager = (view, next) =>
  h(
    "div.buttons",
    view.cursor && h("a.button.plain", { href: href({ cursor: null }) }, t("Newest")),
    next && h("a.button.plain", { href: href({ cursor: next }) }, t("Older")),
  );

/** Name a session by its id or, if the id is long, by its first message, which tells a person more. */
export function sessionName(id) {
  if (id.length <= LONGEST_ID) return id;
  const { status, timeline } = store.loaded;
  const known =
    status.sessions.find((each) => each.id === id) ?? timeline.lanes.find((each) => each.session === id);
  return known?.title || id;
}

export const sessionLink = (id) =>
  h("a.session", { href: pageLink("activity", { session: id }), title: id }, sessionName(id));

/** A badge with the machine's name, shown only when the log has more than one machine. */
export function machine(node) {
  const { status, timeline } = store.loaded;
  const several = [...status.sessions, ...timeline.lanes].some((each) => each.node !== node);
  return several && badge(node, "plain", t("Machine"));
}

export function taintBadge(taint) {
  return {
    clean: badge(t("clean"), "good", t("No untrusted text has entered this turn.")),
    exposed: badge(
      t("exposed"),
      "warn",
      t("This turn has read untrusted text, so sending anything out needs approval."),
    ),
    led: badge(t("led"), "bad", t("Untrusted text opened this turn, so nearly every tool needs approval.")),
  }[taint];
}

export function grantBadge(state) {
  return {
    live: badge(t("live"), "good"),
    exhausted: badge(t("spent"), "warn"),
    expired: badge(t("expired"), "plain"),
    revoked: badge(t("revoked"), "plain"),
    replaced: badge(t("replaced"), "plain"),
  }[state];
}

export const terms = (phrase) =>
  h(
    "ul.terms",
    phrase.split("; ").map((term) => h("li", term)),
  );

/** Escape the characters that hide or reorder text, or that look like a space without being one. */
const visible = (text) =>
  text.replace(
    /(?![ \n\t])[\p{Cc}\p{Cf}\p{Z}\u115f\u1160\u2800\u3164\uffa0]/gu,
    (found) => `\\u${found.codePointAt(0).toString(16).padStart(4, "0")}`,
  );

export const fields = (entries) =>
  h(
    "dl.fields",
    entries.map(([name, value]) => [
      h("dt", visible(name)),
      h("dd", visible(typeof value === "string" ? value : (JSON.stringify(value) ?? ""))),
    ]),
  );

/** The icon and tone of an event. */
export function eventSymbol({ type, body }) {
  if (type === "gate.decided")
    return symbol("shield", { allow: "good", ask: "warn", deny: "bad" }[body.outcome]);
  if (type === "message.seen" && body.sender === "human") return symbol("person", "human");
  if (["wake.refused", "notice.withdrawn", "turn.rejected"].includes(type)) return symbol("stop", "warn");
  const name = { grant: "key", approval: "check", trigger: "bell", wake: "wake", notice: "wake" }[
    type.split(".")[0]
  ];
  return symbol(name ?? "dot", name ? "accent" : "plain");
}
