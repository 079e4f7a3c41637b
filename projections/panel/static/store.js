// The data last loaded from the service. The page computes no state of its own, so each change of the view
// or of the log loads the data again.

import { Refusal, get, listen } from "./api.js";
import { HOUR, MINUTE, useZone } from "./format.js";
import { go, hoursOf, view } from "./view.js";

const NEWS_MS = 400;
const RETRY_MS = 1000;

export const store = {
  /** {view, status, ledger, timeline, opening, page, drawer}, all from the same load. */
  loaded: null,
  connection: "connecting", // Or live, lost or locked.
  error: null,
  draw: () => {},
  loadPage: async () => {},
};

let news = 0;
let wanted = false;
let loading = false;

/** Reload the data. One load runs at a time, and a request made meanwhile starts one more afterwards. */
export async function refresh() {
  wanted = true;
  if (loading) return;
  loading = true;
  while (wanted) {
    wanted = false;
    try {
      store.loaded = await load(view());
      store.error = null;
    } catch (error) {
      if (error.status === 401) store.connection = "locked";
      else store.error = error.message;
    }
    store.draw();
  }
  loading = false;
}

export function logChanged() {
  news += 1;
  return refresh();
}

async function load(seen) {
  const { at } = seen;
  const statusThen = get("status", { at });
  const [status, ledger, span, page, drawer] = await Promise.all([
    statusThen,
    get("ledger", { at }),
    loadSpan(seen),
    store.loadPage(seen),
    loadDrawer(seen, statusThen),
  ]);
  useZone(status.time_zone);
  const half = (hoursOf(seen) * HOUR) / 2;
  const before = new Date(span.timeline.end) - new Date(status.time);
  if (at && !wanted && status.position > 0 && (before > 2 * half + MINUTE || (seen.end && before < 0))) {
    const end = new Date(status.time).getTime() + half;
    go({ end: end < Date.now() ? new Date(end).toISOString() : null }, { replace: true });
  }
  return { view: seen, status, ledger, page, drawer, ...span };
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

async function loadDrawer({ why, asleep, at }, statusThen) {
  // The timeline also offers events that had not happened yet, and those are explained as of now.
  const isLater = at && why && Number(why) > (await statusThen).position;
  try {
    if (why) return { why: await get(`why/${encodeURIComponent(why)}`, { at: isLater ? null : at }) };
    return asleep ? { asleep: await get("why", { session: asleep, at }) } : null;
  } catch (error) {
    if (error instanceof Refusal && error.status !== 401) return { error: error.message };
    throw error;
  }
}

/** Follow the log while the tab is in sight: a browser has only six connections for all its tabs. */
export async function follow() {
  let stop, timer;
  const soon = () => (timer ??= setTimeout(() => ((timer = null), logChanged()), NEWS_MS));
  document.addEventListener("visibilitychange", () => document.hidden && stop?.abort());
  setInterval(() => store.connection === "live" && !document.hidden && soon(), MINUTE / 2);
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
