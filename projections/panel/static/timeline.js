// The timeline, docked under every page: a lane for each session, and a slider (the scrubber) that moves
// the whole page in time.

import { h } from "./dom.js";
import { HOUR, MINUTE, sum, time, zoned } from "./format.js";
import { t } from "./language.js";
import { iconButton, machine, sessionLink } from "./parts.js";
import { store } from "./store.js";
import { SPANS, drawerLink, go, hoursOf, toNow, turnLink, view, whyLink } from "./view.js";

const STEPS = 720;
const TICK_MINUTES = { 1: 15, 12: 120, 24: 240, 168: 1440 };
const LEGEND = [
  ["turn", "human", t("You")],
  ["turn", "clean", t("Woken")],
  ["turn", "exposed", t("Read untrusted text")],
  ["turn", "led", t("Opened by untrusted text")],
  ["mark", "proposed", t("Proposed")],
  ["mark", "granted", t("Granted")],
  ["mark", "refused", t("Refused")],
  ["mark", "denied", t("Denied")],
  ["mark", "failed", t("Failed")],
];

// Lightest first. Marks that overlap are drawn as the weightiest of them.
const WEIGHTS = ["said", "proposed", "granted", "ended", "paused", "refused", "asked", "failed", "denied"];
const MARK_PIXELS = 16;
const TURN_PIXELS = 8;
const FOLDED = "wakeledger.timeline-folded";

let folded =
  JSON.parse(localStorage.getItem(FOLDED)) ?? matchMedia("(max-width: 760px), (max-height: 899px)").matches;

export function dock({ view: seen, status, timeline }) {
  const hours = hoursOf(seen);
  const end = new Date(timeline.end).getTime();
  const start = end - hours * HOUR;
  const share = (instant) => Math.min(1, Math.max(0, (new Date(instant) - start) / (end - start)));
  // The URL's time changes before the data has loaded, so using it keeps the handle under the pointer.
  // A time without an offset is on the configured clock, not the browser's, so only the service can read it.
  const { at } = view();
  const moment = at ? (/T.*(Z|[+-]\d\d:\d\d)$/.test(at) && Date.parse(at)) || status.time : end;
  const scrub = ({ target }) => {
    const instant = new Date(start + (target.value / STEPS) * (end - start));
    if (target.valueAsNumber === STEPS && !seen.end) toNow();
    else go({ at: zoned(instant), cursor: null }, { replace: Boolean(view().at) });
  };
  const width = document.querySelector(".axis .track")?.clientWidth || innerWidth / 2;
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
        timeline.lanes.map((each) => lane(each, share, end, width)),
        notes(timeline, start),
      ),
  );
}

/** Move the moment shown `by` events forward, or back if negative. It stops at both ends of the log. */
export function step(by) {
  const { status, past } = store.loaded;
  const { at } = view();
  if (!at && by > 0) return;
  const from = at ? Number(at) || status.position : status.position + 1;
  const position = Math.min(Math.max(1, from + by), past?.head ?? status.position);
  go({ at: position, cursor: null }, { replace: Boolean(at) });
}

function controls(seen, start, end) {
  const shift = (to) => {
    const moment = zoned(to);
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
    localStorage.setItem(FOLDED, (folded = !folded));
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

/** Each turn and mark of a lane on its own, as {shape, kind, position, time, summary, to}. */
function drawn({ turns, marks }) {
  const turn = (group, { position, start }) => ({
    shape: "turn",
    kind: group.lead === "human" ? "human" : group.taint,
    position,
    time: start,
    summary: group.lead === "human" ? t("A turn that you opened.") : t("An unattended turn."),
    to: turnLink(position),
  });
  const mark = (each) => ({ ...each, shape: "mark", to: whyLink(each.position) });
  return {
    turns: turns.map((group) => ({
      ...group,
      time: group.start,
      each: [group, ...group.others].map((one) => turn(group, one)),
    })),
    marks: marks.map((group) => ({ ...group, each: [group, ...group.others].map(mark) })),
  };
}

/** Join the groups that would be drawn less than `pixels` apart. */
function crowds(groups, place, pixels) {
  const joined = [];
  for (const group of groups.toSorted((a, b) => new Date(a.time) - new Date(b.time))) {
    const last = joined.at(-1);
    if (last && place(group.time) - place(last.time) < pixels)
      Object.assign(last, {
        end: group.end,
        count: last.count + group.count,
        each: [...last.each, ...group.each],
      });
    else joined.push({ ...group });
  }
  return joined;
}

function lane(shown, share, end, width) {
  const { session, parent, node } = shown;
  const { turns, marks } = drawn(shown);
  const place = (instant) => share(instant) * width;
  const link = (crowd, first, style = "") => {
    const others = crowd.count > 1 ? ` ${t("And {n} more here.", { n: crowd.count - 1 })}` : "";
    const label = `${time(first.time)} ${first.summary}${others}`;
    return h(`a.${first.shape}`, {
      href: others ? drawerLink({ crowd: crowd.each.map((each) => each.position).join() }) : first.to,
      title: label,
      "aria-label": label,
      "data-kind": first.kind,
      "data-key": first.position,
      "data-count": others && first.shape === "mark" ? Math.min(crowd.count, 99) : null,
      style: `left: ${100 * share(crowd.time)}%; ${style}`,
    });
  };
  const turn = (crowd) =>
    link(
      crowd,
      crowd.each.find((each) => each.kind === "led") ?? crowd.each[0],
      `width: ${100 * (share(crowd.end ?? end) - share(crowd.time))}%`,
    );
  const weight = (each) => WEIGHTS.indexOf(each.kind);
  const mark = (crowd) => link(crowd, crowd.each.toSorted((a, b) => weight(b) - weight(a))[0]);
  return h(
    "div.lane",
    { "data-key": session ?? "" },
    h(
      "div.name",
      { "data-child": parent !== null },
      session ? [sessionLink(session), machine(node)] : t("All sessions"),
    ),
    h("div.track", crowds(turns, place, TURN_PIXELS).map(turn), crowds(marks, place, MARK_PIXELS).map(mark)),
  );
}

/** The marks and turns at these positions, for the drawer. */
export function crowdList(positions) {
  const groups = store.loaded.timeline.lanes.flatMap((each) => Object.values(drawn(each)).flat());
  const asked = groups.filter((group) => group.each.every((each) => positions.includes(each.position)));
  const listed = asked.flatMap((group) => group.each).toSorted((a, b) => a.position - b.position);
  const unlisted = sum(asked.map((group) => group.count)) - listed.length;
  const row = (each) =>
    h(
      "li",
      h("span.symbol.legend", h(`span.${each.shape}`, { "data-kind": each.kind })),
      h("a", { href: each.to }, h("p.meta", time(each.time, "seconds")), each.summary),
    );
  return [
    h("ol.chain", listed.map(row)),
    !listed.length && h("p.meta", t("Nothing happened in this span.")),
    unlisted > 0 &&
      h("p.meta", t("And {n} more here.", { n: unlisted }), " ", t("A shorter span shows them apart.")),
  ];
}

const notes = (timeline, start) =>
  [
    !timeline.lanes.length && t("Nothing happened in this span."),
    new Date(timeline.start) - start > MINUTE &&
      t("This span is too busy to draw whole: it begins at {time}.", { time: time(timeline.start, "full") }),
    timeline.lanes_left_out > 0 && t("Quieter sessions left out: {n}", { n: timeline.lanes_left_out }),
  ].map((note) => note && h("p.meta", note));
