// The Overview page: what happened in each session, and beside it what needs the user.

import { action } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { number, sum, time } from "./format.js";
import { watched } from "./gate.js";
import { t } from "./language.js";
import { COUNTS } from "./ledger.js";
import { needs, trouble } from "./needs.js";
import { sessions } from "./night.js";
import { empty, prose, section } from "./parts.js";
import { hoursOf, pageLink } from "./view.js";

const HELD_SHOWN = 3;
const HOSTS = { claude: "Claude Code", codex: "Codex", dsh: "DeepSeek Harness" };

export async function load(seen) {
  const { at } = seen;
  const [night, held] = await Promise.all([
    get("night", { at, hours: hoursOf(seen) }),
    get("memory", { at, held: true, limit: HELD_SHOWN }),
  ]);
  return { night, held };
}

export const hasNoHost = ({ sessions: known, health }) => !known.length && !health.bridges.length;

export function draw(loaded) {
  const { status, view } = loaded;
  const { night, held } = loaded.page;
  const problems = status.health.problems.map((text) => trouble(text, "bad"));
  if (hasNoHost(status) && !night.sessions.length && !view.at) return [problems, firstStep()];
  const waiting = needs(status, held);
  const calm = empty(
    "check",
    t("Nothing needs you"),
    t("Calls to approve, denials, limits, failures and memories to accept appear here."),
  );
  const none = empty(
    "moon",
    t("No sessions yet"),
    t("Talk to your agent, and each session is summed up here."),
  );
  const anything = status.sessions.length > 0 || night.sessions.length > 0;
  return [
    summary(loaded, waiting.length + problems.length),
    problems,
    h(
      "div.columns",
      section(
        "night",
        t("What your agents did"),
        anything ? sessions(status, night) : none,
        seenButton(status),
      ),
      h(
        "div.side",
        section("needs", t("Needs you"), waiting.length ? waiting : !problems.length && calm),
        watched(status),
      ),
    ),
  ];
}

const firstStep = () =>
  h(
    "div.welcome",
    h("img", { src: "/panel/logo.svg", alt: "" }),
    h("h1", t("Connect your agent")),
    h("p", t("No agent has connected yet, so nothing is gated or woken. Run the line for yours, then start it.")),
    Object.entries(HOSTS).map(([verb, name]) => [h("strong", name), h("code", `wakeledger ${verb} install`)]),
    h("p.meta", prose(t("To see this page after a night's work, run `wakeledger demo`."))),
  );

function seenButton({ turns, stops }) {
  const confirm = () => ({
    title: t("Mark all seen"),
    content: h("p", t("Work that a limit stopped stays stopped, and leaves this page.")),
  });
  return (
    turns.length > 0 &&
    action(t("Mark all seen"), "ack", {}, { look: "quiet", confirm: stops.length && confirm })
  );
}

function summary({ view, status, ledger, opening, page }, count) {
  const since = (of) =>
    sum(
      ledger.days.map((day) => {
        const before = opening.days.find((each) => each.day === day.day);
        return Math.max(0, of(day) - (before ? of(before) : 0));
      }),
    );
  const now = [t("All is quiet"), t("1 thing needs you")][count] ?? t("{n} things need you", { n: count });
  const then =
    [t("All was quiet"), t("1 thing needed you")][count] ?? t("{n} things needed you", { n: count });
  const span = t("From {a} to {b}", { a: time(opening.time, "full"), b: time(status.time, "full") });
  const figure = (label, value, to) => h("a", { href: to }, h("span", label), h("strong", value));
  const toNeeds = () => document.querySelector("[data-key=needs]").scrollIntoView({ behavior: "smooth" });
  return h(
    "div.summary",
    h(
      "div",
      h("h1", view.at ? then : now),
      new Date(opening.time) <= new Date(status.time) && h("p.meta", span),
      count > 0 && h("button.button.plain.narrow-only", { onclick: toNeeds }, t("Go to them")),
    ),
    h(
      "div.figures",
      COUNTS.map(({ label, of, kind }) =>
        figure(label, number(since(of)), pageLink("activity", { type: kind })),
      ),
      figure(t("Cost unattended"), page.night.cost, pageLink("ledger")),
    ),
  );
}
