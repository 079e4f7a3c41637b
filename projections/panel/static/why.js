// Why an event happened, or why a session did not wake.

import { canAct } from "./actions.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { t } from "./language.js";
import { eventSymbol, fields, link, prose, sessionName, symbol, words } from "./parts.js";
import { drawerLink, pageLink, turnLink, whyLink } from "./view.js";
import { remedyButton } from "./wakes.js";

export function explanation({ event, causes, complete, followed, more_followed, turn, reason, now_reads }) {
  const slots = Object.entries(event.text).map(([slot, text]) => [slot, words(text)]);
  const wholeTurn = () => turn && link(t("Open the turn"), turnLink(turn.position), "plain");
  return [
    h(
      "div.answer",
      now_reads && h("p.text", t("It now reads: “{words}”", { words: now_reads })),
      h(now_reads ? "p.reason" : "p", event.summary),
      reason && h("p.reason", reason),
      h(
        "p.meta",
        h("span", time(event.time, "dated")),
        event.session && h("span", sessionName(event.session)),
        h("span", `#${event.position}`),
      ),
      h(
        "div.buttons",
        wholeTurn(),
        link(t("Go to this moment"), drawerLink({ at: event.position, cursor: null }), "plain"),
      ),
    ),
    h("h3", t("What led to it")),
    causes.length
      ? chain([...causes, event], event)
      : h("p.meta", t("Nothing earlier in the log caused it.")),
    !complete && h("p.meta", t("There are more causes than are shown.")),
    followed.length > 0 && [h("h3", t("What followed")), chain(followed)],
    more_followed && [h("p.meta", t("More events followed than are shown.")), wholeTurn()],
    h(
      "details.inline",
      h("summary", t("The record")),
      fields([["type", event.type], ["node", event.node], ...slots, ...Object.entries(event.body)]),
    ),
  ];
}

export function obstacles({ answer, obstacles: listed, recent, session, time: asked }) {
  const step = (obstacle) => {
    const { remedy, advice, summary } = obstacle;
    const button =
      remedy === "confirm"
        ? canAct() && link(t("See its terms"), pageLink("overview"), "plain")
        : remedyButton({ ...obstacle, session });
    return h(
      "li",
      symbol("bell", remedy || obstacle.reasons.length ? "warn" : "plain"),
      h(
        "a.grow",
        { href: whyLink(obstacle.position) },
        prose(button ? summary.replace(advice, "") : summary),
      ),
      h("div.remedy", button),
    );
  };
  return [
    h("div.answer", h("p", answer), h("p.meta", time(asked, "dated"))),
    h("ol.chain", listed.map(step)),
    recent.length > 0 && [h("h3", t("Before that")), chain(recent)],
  ];
}

/** Quote the untrusted text that an event brought in from a room, a file or a webhook. */
function outside({ page, preview, content }) {
  const text = page ?? preview ?? content;
  return text && h("blockquote.outside", text);
}

function chain(events, current) {
  // The date stands at the first event, and wherever it changes.
  const newDay = (index) => !index || time(events[index].time, "day") !== time(events[index - 1].time, "day");
  const step = (event, index) =>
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
        h("p.meta", time(event.time, newDay(index) ? "dated" : "clock")),
        event.summary,
        outside(event.text),
      ),
    );
  return h("ol.chain", events.map(step));
}
