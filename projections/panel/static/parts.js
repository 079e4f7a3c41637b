// Small pieces that the pages share.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./language.js";
import { store } from "./store.js";
import { go, href, pageLink, view, whyLink } from "./view.js";

const LONGEST_ID = 20;
const LONG_TEXT = 400;

export const badge = (text, tone, title) => h("span.badge", { "data-tone": tone, title }, text);
export const symbol = (name, tone) => h("span.symbol", { "data-tone": tone }, icon(name));
export const link = (label, to, look = "quiet") => h(`a.button.${look}`, { href: to }, label);
export const whyButton = (position) => link(t("Why?"), whyLink(position));
export const words = (text) => text ?? t("[erased]");
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** Render one of the service's sentences, with the commands between backticks as code, and names for ids. */
export const prose = (text) =>
  text.split("`").map((piece, index) => (index % 2 ? h("code", piece) : named(piece)));

/** A terminal needs the id of a grant or a trigger, for the next command. Here a button does that. */
function named(text) {
  const { status, ledger } = store.loaded ?? {};
  const nameOf = (id) =>
    ledger?.grants.find((each) => each.grant === id)?.purpose ??
    status?.triggers.find((each) => each.id === id)?.name;
  // What is quoted is somebody's own words, and stays as it is.
  return text.replace(/“[^”]*”|(?<![\w/.-])[gt]\d+(?![\w/-])/g, (found) =>
    nameOf(found) ? `“${clipped(nameOf(found), 60)}”` : found,
  );
}

/** A turn's headline without the state that it begins with. */
export const factsOf = ({ headline }) => headline.replace(/^[^:：]*[:：]?\s*/, "");

export const iconButton = (name, label, onclick, attributes) =>
  h("button.button.quiet.square", { onclick, title: label, "aria-label": label, ...attributes }, icon(name));

/** A part of a page. `tools` stand beside its title. */
export const section = (key, title, content, tools) =>
  h(
    "section.section",
    { "data-key": key, "aria-label": title, tabindex: -1 },
    h("header", h("h2", title), tools),
    content,
  );

export const item = (selector, key, ...content) => h(selector, { "data-key": key, tabindex: -1 }, content);

export const empty = (name, heading, hint) =>
  h("div.card.empty", icon(name), h("strong", heading), h("p", prose(hint)));

export const pageHeading = (title, purpose, ...tools) =>
  h("div.summary", h("div", h("h1", title), h("p.meta", purpose)), h("div.buttons", tools));

/** A list that shows at most `most` rows, with the others a click away. */
export function rows(items, row, most = 12) {
  const list = (some) => h("ul.rows", some.map(row));
  const more = t("{n} more", { n: items.length - most });
  return h(
    "div.card",
    list(items.slice(0, most)),
    items.length > most && h("details.more", h("summary", more), list(items.slice(most))),
  );
}

/** A text, of which only the first lines show until it is clicked, if it is long. */
export const folding = (text) =>
  text.length > LONG_TEXT || text.split("\n").length > 6
    ? h("details.folding", h("summary", h("p.text", text), h("span.more", t("Show all"))))
    : h("p.text", text);

/** A menu that sets one field of the view. */
export function filter(seen, name, all, choices) {
  const onchange = (event) => go({ [name]: event.target.value, cursor: null });
  const option = ([value, label]) => h("option", { value, selected: value === (seen[name] ?? "") }, label);
  return h("select", { onchange, "aria-label": all, "data-key": name }, [["", all], ...choices].map(option));
}

/** A box that searches as it is typed in. Its value is the URL's, which is ahead of the data loaded. */
export function searchBox(label) {
  const oninput = (event) => go({ query: event.target.value, cursor: null }, { replace: "query" in view() });
  const value = view().query ?? "";
  return h("input", {
    type: "search",
    value,
    placeholder: label,
    "aria-label": label,
    maxlength: 1000,
    oninput,
  });
}

export const pager = (seen, next, first = t("Newest"), following = t("Older")) =>
  h(
    "div.buttons",
    seen.cursor && link(first, href({ cursor: null }), "plain"),
    next && link(following, href({ cursor: next }), "plain"),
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

const TAINTS = {
  exposed: [
    t("read untrusted text"),
    "warn",
    t("This turn read text from outside, such as a web page, so sending anything out needs your approval."),
  ],
  led: [
    t("opened by untrusted text"),
    "bad",
    t(
      "Text from outside, such as a stranger's message, opened this turn, so nearly every tool needs your approval.",
    ),
  ],
};

export const taintBadge = (taint) => TAINTS[taint] && badge(...TAINTS[taint]);
export const taintMeaning = (taint) => TAINTS[taint]?.[2];

const TURN_STATES = {
  running: [t("Running"), "accent", "play"],
  done: [t("Done"), "good", "check"],
  nothing_to_do: [t("Nothing to do"), "plain", "check"],
  needs_you: [t("Needs you"), "warn", "person"],
  limit: [t("Stopped by a limit"), "warn", "pause"],
  cut_short: [t("Cut short"), "warn", "stop"],
  failed: [t("Failed"), "bad", "alert"],
};

/** How a turn's state is drawn. A denial that no approval can lift shows, even if the turn went on to its end. */
export function turnLook({ state, answered, stopped = [] }) {
  const [label, tone, name] = TURN_STATES[state];
  const settled = state === "needs_you" && answered;
  if (stopped.some((each) => !each.approval) && (state === "done" || settled))
    return { label: t("Call denied"), tone: "bad", name: "shield" };
  return settled ? { label: t("You answered"), tone: "plain", name } : { label, tone, name };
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

/** Escape the characters that hide or reorder text, or that look like a space without being one. */
export const visible = (text) =>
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

/** A call's arguments as pairs of name and value. */
export function argumentsOf(json) {
  try {
    const parsed = JSON.parse(json);
    if (parsed?.constructor === Object) return Object.entries(parsed);
  } catch {
    // Masking a secret can break the JSON, and then the text is shown as it was stored.
  }
  return [[t("arguments"), words(json)]];
}

/** The icon and tone of an event. */
export function eventSymbol({ type, body }) {
  if (type === "gate.decided")
    return symbol("shield", { allow: "good", ask: "warn", deny: "bad" }[body.outcome]);
  if (type === "message.seen" && body.sender === "human") return symbol("person", "human");
  if (body.outcome === "error" || ["failed", "error", "lost"].includes(body.status))
    return symbol("alert", "bad");
  if (["wake.refused", "notice.withdrawn", "turn.rejected", "limit.reached"].includes(type))
    return symbol("stop", "warn");
  const name = { grant: "key", approval: "check", trigger: "bell", wake: "wake", notice: "wake" }[
    type.split(".")[0]
  ];
  return symbol(name ?? "dot", name ? "accent" : "plain");
}
