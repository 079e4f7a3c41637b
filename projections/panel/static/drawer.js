// The drawer: it explains an event or a session's sleep, shows a turn, or lists marks that overlap.

import { Refusal, get } from "./api.js";
import { h } from "./dom.js";
import { t } from "./language.js";
import { clipped, iconButton, sessionName } from "./parts.js";
import { crowdList } from "./timeline.js";
import * as turns from "./turn.js";
import { CLOSED, drawerOf, go, view } from "./view.js";
import { explanation, obstacles } from "./why.js";

export async function loadDrawer({ why, asleep, turn, steps, crowd, at }, statusThen) {
  // The timeline also offers events that had not happened yet, and those are shown as of now.
  const moment = at && Number(why ?? turn) > (await statusThen).position ? null : at;
  try {
    if (why) return { why: await get(`why/${encodeURIComponent(why)}`, { at: moment }) };
    if (turn) return { turn: await turns.load(turn, moment, Number(steps) || undefined) };
    if (asleep) return { asleep: await get("why", { session: asleep, at }) };
    return crowd ? { crowd: crowd.split(",").map(Number) } : null;
  } catch (error) {
    if (error instanceof Refusal && error.status !== 401) return { error: error.message };
    throw error;
  }
}

function contents({ why, asleep, turn, crowd, error }) {
  if (turn) return [`${clipped(sessionName(turn.turn.session), 30)} · ${turn.turn.about}`, turns.draw(turn)];
  if (asleep) return [t("Why was {name} asleep?", { name: sessionName(asleep.session) }), obstacles(asleep)];
  if (crowd) return [t("Around this moment"), crowdList(crowd)];
  return [t("Why did this happen?"), why ? explanation(why) : h("p.answer", error)];
}

export function drawer(loaded) {
  const close = () => drawerOf(view()) && go(CLOSED);
  const [title, content] = contents(loaded?.drawer ?? {});
  return h(
    "dialog.drawer",
    {
      onclose: close,
      onclick: (event) => event.target === event.currentTarget && close(),
      "aria-label": title,
      "data-wide": Boolean(loaded?.drawer?.turn),
    },
    h(
      "div.sheet",
      { "data-key": drawerOf(loaded?.view ?? {}), tabindex: -1, autofocus: true },
      h("header", h("h2", title), iconButton("close", t("Close"), close)),
      content,
    ),
  );
}
