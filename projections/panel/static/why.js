// The drawer that explains why an event happened, or why a session did not wake.

import { h } from "./dom.js";
import { time } from "./format.js";
import { t } from "./language.js";
import { eventSymbol, fields, iconButton, sessionName, symbol, words } from "./parts.js";
import { go, href, view, whyLink } from "./view.js";

const CLOSED = { why: null, asleep: null };

export function drawer({ why, asleep, error }) {
  const close = () => (view().why || view().asleep) && go(CLOSED);
  const title = asleep
    ? t("Why was {name} asleep?", { name: sessionName(asleep.session) })
    : t("Why did this happen?");
  return h(
    "dialog.drawer",
    {
      onclose: close,
      onclick: (event) => event.target === event.currentTarget && close(),
      "aria-label": title,
    },
    h(
      "div.sheet",
      h("header", h("h2", title), iconButton("close", t("Close"), close)),
      why ? explanation(why) : asleep ? obstacles(asleep) : h("p.answer", error),
    ),
  );
}

function explanation({ event, causes, complete, followed, more_followed }) {
  const slots = Object.entries(event.text).map(([slot, text]) => [slot, words(text)]);
  return [
    h(
      "div.answer",
      h("p", event.summary),
      event.type === "gate.decided" && event.text.reason && h("p.reason", event.text.reason),
      h(
        "p.meta",
        h("span", time(event.time, "full")),
        event.session && h("span", sessionName(event.session)),
        h("span", `#${event.position}`),
      ),
      h(
        "a.button.plain",
        { href: href({ ...CLOSED, at: event.position, cursor: null }) },
        t("Go to this moment"),
      ),
    ),
    h("h3", t("What led to it")),
    causes.length
      ? chain([...causes, event], event)
      : h("p.meta", t("Nothing earlier in the log caused it.")),
    !complete && h("p.meta", t("There are more causes than are shown.")),
    followed.length > 0 && [h("h3", t("What followed")), chain(followed)],
    more_followed && h("p.meta", t("More events followed than are shown.")),
    h(
      "details.inline",
      h("summary", t("The record")),
      fields([["type", event.type], ["node", event.node], ...slots, ...Object.entries(event.body)]),
    ),
  ];
}

function obstacles({ answer, obstacles, recent, time: asked }) {
  const step = (obstacle) =>
    h(
      "li",
      symbol("bell", obstacle.reasons.length ? "warn" : "plain"),
      h("a", { href: whyLink(obstacle.position) }, obstacle.summary),
    );
  return [
    h("div.answer", h("p", answer), h("p.meta", time(asked, "full"))),
    h("ol.chain", obstacles.map(step)),
    recent.length > 0 && [h("h3", t("Before that")), chain(recent)],
  ];
}

/** Quote the untrusted text that an event brought in from a room, a file or a webhook. */
function outside({ page, preview, content }) {
  const text = page ?? preview ?? content;
  return text && h("blockquote.outside", text);
}

function chain(events, current) {
  const step = (event) =>
    h(
      "li",
      {
        "data-key": event.position,
        "aria-current": event === current && "true",
        "data-human": event.body.sender === "human",
      },
      eventSymbol(event),
      h(
        "a",
        { href: whyLink(event.position) },
        h("p.meta", h("span", time(event.time)), h("span", event.type)),
        event.summary,
        outside(event.text),
      ),
    );
  return h("ol.chain", events.map(step));
}
