// The data last loaded from the service. The page computes no state of its own, so each change of the view
// or of the log loads the data again.

import { Refusal, get, isAnswering, listen } from "./api.js";
import { HOUR, MINUTE, useZone, zoned } from "./format.js";
import { t } from "./language.js";
import { go, hoursOf, view } from "./view.js";

const NEWS_MS = 400;
const RETRY_MS = 1000;
const PROBE_EVERY_MS = 5000;

export const store = {
  /** {view, status, ledger, timeline, opening, past, page, drawer}, all from the same load. */
  loaded: null,
  connection: "connecting", // Or live, lost or locked.
  error: null,
  draw: () => {},
  loadPage: async () => {},
  loadDrawer: async () => {},
};

let news = 0;
let wanted = false;
let loading = null;

/** Reload the data. One load runs at a time, and a request made meanwhile starts one more afterwards. */
export function refresh() {
  wanted = true;
  return (loading ??= loadWhileWanted().finally(() => (loading = null)));
}

async function loadWhileWanted() {
  while (wanted) {
    wanted = false;
    try {
      store.loaded = await load(view());
      store.error = null;
    } catch (error) {
      if (error.status === 401) store.connection = "locked";
      else if (error instanceof Refusal) store.error = error.message;
      else store.error = t("The page could not be loaded. Reload it, or run `wakeledger doctor`.");
    }
    store.draw();
  }
}

export function logChanged() {
  news += 1;
  return refresh();
}

async function load(seen) {
  const { at } = seen;
  const statusThen = get("status", { at });
  const [status, ledger, span, past, page, drawer] = await Promise.all([
    statusThen,
    get("ledger", { at }),
    loadSpan(seen),
    at && loadPast(at),
    store.loadPage(seen),
    store.loadDrawer(seen, statusThen),
  ]);
  useZone(status.time_zone);
  const half = (hoursOf(seen) * HOUR) / 2;
  const before = new Date(span.timeline.end) - new Date(status.time);
  if (at && !wanted && status.position > 0 && (before > 2 * half + MINUTE || (seen.end && before < 0))) {
    const end = new Date(status.time).getTime() + half;
    go({ end: end < Date.now() ? zoned(end) : null }, { replace: true });
  }
  return { view: seen, status, ledger, past, page, drawer, ...span };
}

/** Load the timeline only if its span or the log has changed, so that it stays put under the scrubber. */
async function loadSpan(seen) {
  const spanKey = [hoursOf(seen), seen.end ?? news].join();
  const { loaded } = store;
  if (loaded?.spanKey === spanKey) return { spanKey, timeline: loaded.timeline, opening: loaded.opening };
  const timeline = await get("timeline", { at: seen.end, hours: hoursOf(seen) });
  const start = new Date(new Date(timeline.end) - hoursOf(seen) * HOUR).toISOString();
  return { spanKey, timeline, opening: await get("ledger", { at: start }) };
}

/** The last event as of a past moment, and the position at which the log ends now. */
async function loadPast(at) {
  const latest = (moment) => get("events", { at: moment, order: "newest", limit: 1 });
  const [then, now] = await Promise.all([latest(at), latest(null)]);
  return { event: then.items[0], head: now.position };
}

/** Follow the log while the tab is in sight: a browser has only six connections for all its tabs. */
export async function follow() {
  let stop, timer;
  const soon = () => (timer ??= setTimeout(() => ((timer = null), logChanged()), NEWS_MS));
  document.addEventListener("visibilitychange", () => document.hidden && stop?.abort());
  setInterval(() => store.connection === "live" && !document.hidden && soon(), MINUTE / 2);
  setInterval(async () => {
    if (store.connection !== "lost" && !document.hidden && !(await isAnswering())) stop?.abort();
  }, PROBE_EVERY_MS);
  while (store.connection !== "locked") {
    if (!document.hidden) {
      let first = true;
      await listen((stop = new AbortController()), (isNews) => {
        store.connection = "live";
        if (first) logChanged();
        else if (isNews) soon();
        first = false;
      }).catch((error) => error.status === 401 && (store.connection = "locked"));
      if (store.connection !== "locked") store.connection = document.hidden ? "connecting" : "lost";
      store.draw();
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
