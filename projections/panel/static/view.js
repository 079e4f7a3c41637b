// The view: which page and moment are shown. It lives in the URL, so bookmarks, reloading and Back all work.
//
//   page    overview, wakes, activity, ledger or memory      at           a position or a time in the past
//   session, type, query, path, cursor   narrow a page       hours, end   the span of the night and timeline
//
// At most one of these opens the drawer:
//
//   why     the position that it explains                    asleep   the session whose sleep it explains
//   turn    a position in the turn that it shows             crowd    positions that overlap on the timeline

export const CLOSED = { why: null, asleep: null, turn: null, steps: null, crowd: null };

export const view = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** What the drawer shows in a view, as one string. Empty if it is closed. */
export const drawerOf = (seen) =>
  ["why", "asleep", "turn", "crowd"].map((name) => (seen[name] ? `${name} ${seen[name]}` : "")).join("");

export function href(changes) {
  const fields = Object.entries({ ...view(), ...changes }).filter(
    ([, value]) => value != null && value !== "",
  );
  return `#${new URLSearchParams(fields)}`.replaceAll("%3A", ":").replaceAll("%2C", ",");
}

/** Change the view. With `replace`, the change leaves no entry in the browser's history. */
export function go(changes, { replace = false } = {}) {
  if (replace) location.replace(href(changes));
  else location.assign(href(changes));
}

export const pageLink = (page, fields) =>
  href({ ...CLOSED, session: null, type: null, cursor: null, query: null, path: null, page, ...fields });
export const drawerLink = (fields) => href({ ...CLOSED, ...fields });
export const whyLink = (position) => drawerLink({ why: position });
export const turnLink = (position) => drawerLink({ turn: position });
export const toNow = () => go({ at: null, end: null, cursor: null });

export const SPANS = [1, 12, 24, 168];
export const hoursOf = ({ hours }) => SPANS.find((span) => span === Number(hours)) ?? 12;
