// The view: which page and moment are shown. It lives in the URL, so bookmarks, reloading and Back all work.
//
//   page      overview, activity, ledger or memory      at       a position or a time in the past
//   why       the position that the drawer explains     asleep   the session whose sleep it explains
//   session, type, query, path, cursor   narrow a page  hours, end   the timeline's span

export const view = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function href(changes) {
  const fields = Object.entries({ ...view(), ...changes }).filter(
    ([, value]) => value != null && value !== "",
  );
  return `#${new URLSearchParams(fields)}`;
}

/** Change the view. With `replace`, the change leaves no entry in the browser's history. */
export function go(changes, { replace = false } = {}) {
  if (replace) location.replace(href(changes));
  else location.assign(href(changes));
}

export const pageLink = (page, fields) =>
  href({ session: null, type: null, cursor: null, query: null, path: null, page, ...fields });
export const whyLink = (position) => href({ why: position, asleep: null });
export const toNow = () => go({ at: null, end: null, cursor: null });

export const SPANS = [1, 12, 24, 168];
export const hoursOf = ({ hours }) => SPANS.find((span) => span === Number(hours)) ?? 12;
