// The timeline, docked under every page: a lane for each session, and a slider (the scrubber) that moves
// the whole page in time.

import { h } from "./dom.js";
import { HOUR, MINUTE, time } from "./format.js";
import { t } from "./language.js";
import { iconButton, machine, sessionLink } from "./parts.js";
import { store } from "./store.js";
import { SPANS, go, hoursOf, toNow, view, whyLink } from "./view.js";

const STEPS = 720;
const TICK_MINUTES = { 1: 15, 12: 120, 24: 240, 168: 1440 };
const LEGEND = [
  ["turn", "human", t("You")],
  ["turn", "clean", t("Woken")],
  ["turn", "exposed", t("Exposed")],
  ["turn", "led", t("Opened by untrusted text")],
  ["mark", "proposed", t("Proposed")],
  ["mark", "granted", t("Granted")],
  ["mark", "refused", t("Refused")],
  ["mark", "denied", t("Denied")],
];

let folded = matchMedia("(max-width: 760px), (max-height: 640px)").matches;

export function dock({ view: seen, status, timeline }) {
  const hours = hoursOf(seen);
  const end = new Date(timeline.end).getTime();
  const start = end - hours * HOUR;
  const share = (instant) => Math.min(1, Math.max(0, (new Date(instant) - start) / (end - start)));
  // The URL's time changes before the data has loaded, so using it keeps the handle under the pointer.
  const { at } = view();
  const moment = at ? (at.includes("T") && Date.parse(at)) || status.time : end;
  const scrub = ({ target }) => {
    const instant = new Date(start + (target.value / STEPS) * (end - start));
    if (target.valueAsNumber === STEPS && !seen.end) toNow();
    else go({ at: instant.toISOString(), cursor: null }, { replace: Boolean(view().at) });
  };
  const scrubber = { type: "range", max: STEPS, value: Math.round(share(moment) * STEPS), oninput: scrub };
  return h(
    "section.dock",
    { "aria-label": t("Timeline"), "data-folded": folded, style: `--moment: ${share(moment)}` },
    controls(seen, start, end),
    h(
      "div.axis",
      h("output", at ? time(moment, "full") : t("Now")),
      h(
        "div.track",
        ticks(start, end, hours).map(([instant, label]) =>
          h("span.tick", { style: `left: ${100 * share(instant)}%` }, label),
        ),
        h("input", { ...scrubber, "aria-label": t("Moment shown"), "aria-valuetext": time(moment, "full") }),
      ),
    ),
    !folded &&
      h(
        "div.lanes",
        timeline.lanes.map((each) => lane(each, share, end)),
        notes(timeline, start),
      ),
  );
}

/** Move the moment shown `by` events forward, or back if negative. */
export function step(by) {
  const { status, timeline, view: seen } = store.loaded;
  const position = Math.max(1, (Number(view().at) || status.position) + by);
  if (position > timeline.position && !seen.end) toNow();
  else go({ at: position, cursor: null }, { replace: Boolean(view().at) });
}

function controls(seen, start, end) {
  const shift = (to) => {
    const moment = new Date(to).toISOString();
    if (to > Date.now() - MINUTE) toNow();
    else go({ end: moment, at: moment, cursor: null });
  };
  const span = (hours) =>
    h(
      "button",
      { onclick: () => go({ hours }), "aria-pressed": String(hours === hoursOf(seen)) },
      hours > 24 ? t("{n} d", { n: hours / 24 }) : t("{n} h", { n: hours }),
    );
  const fold = () => {
    folded = !folded;
    store.draw();
  };
  return h(
    "div.controls",
    h("h2.line", t("Timeline")),
    h(
      "ul.legend",
      !folded &&
        LEGEND.map(([shape, kind, label]) => h("li", h(`span.${shape}`, { "data-kind": kind }), label)),
    ),
    iconButton("left", t("Earlier"), () => shift(start)),
    h("div.spans", { role: "group", "aria-label": t("Span") }, SPANS.map(span)),
    iconButton("right", t("Later"), () => shift(2 * end - start), { disabled: !seen.end }),
    iconButton("down", t("Lanes"), fold, { "aria-expanded": String(!folded) }),
  );
}

/** The axis labels: round times in the configured zone, whose offset may include quarters of an hour. */
function ticks(start, end, hours) {
  const found = [];
  const quarter = 15 * MINUTE;
  for (let instant = Math.ceil(start / quarter) * quarter; instant < end; instant += quarter) {
    const [hour, minute] = time(instant).match(/\d+/g).map(Number);
    if ((hour * 60 + minute) % TICK_MINUTES[hours] === 0)
      found.push([instant, time(instant, hours > 24 ? "date" : "clock")]);
  }
  return found;
}

function lane({ session, parent, node, turns, marks }, share, end) {
  const link = (shape, kind, position, label, style) =>
    h(`a.${shape}`, {
      href: whyLink(position),
      title: label,
      "aria-label": label,
      "data-kind": kind,
      "data-key": position,
      style,
    });
  const others = (count) => (count > 1 ? ` ${t("And {n} more here.", { n: count - 1 })}` : "");
  const turn = (each) => {
    const who = each.lead === "human" ? t("A turn that you opened.") : t("An unattended turn.");
    const width = share(each.end ?? end) - share(each.start);
    return link(
      "turn",
      each.lead === "human" ? "human" : each.taint,
      each.position,
      `${time(each.start)} ${who}${others(each.count)}`,
      `left: ${100 * share(each.start)}%; width: ${100 * width}%`,
    );
  };
  const mark = (each) =>
    link(
      "mark",
      each.kind,
      each.position,
      `${time(each.time)} ${each.summary}${others(each.count)}`,
      `left: ${100 * share(each.time)}%`,
    );
  return h(
    "div.lane",
    { "data-key": session ?? "" },
    h(
      "div.name",
      { "data-child": parent !== null },
      session ? [sessionLink(session), machine(node)] : t("All sessions"),
    ),
    h("div.track", turns.map(turn), marks.map(mark)),
  );
}

const notes = (timeline, start) =>
  [
    !timeline.lanes.length && t("Nothing happened in this span."),
    new Date(timeline.start) - start > MINUTE &&
      t("This span is too busy to draw whole: it begins at {time}.", { time: time(timeline.start, "full") }),
    timeline.lanes_left_out > 0 && t("Quieter sessions left out: {n}", { n: timeline.lanes_left_out }),
  ].map((note) => note && h("p.meta", note));
