// One turn whole, in the drawer: how it went, what it changed, and every call with its result.

import { action, ask, control, send } from "./actions.js";
import { Refusal, get } from "./api.js";
import { h } from "./dom.js";
import { duration, number, time } from "./format.js";
import { t } from "./language.js";
import { tick } from "./fields.js";
import { approval } from "./needs.js";
import * as parts from "./parts.js";
import { store } from "./store.js";
import { href, whyLink } from "./view.js";

const { badge, link, symbol } = parts;
const PAGE = 200;
const STEPS_AT_ONCE = 1000;
const MAX_DIFF_LINES = 3000;
const RESULTS = {
  ok: ["check", "good"],
  failed: ["alert", "bad", t("failed")],
  error: ["alert", "bad", t("error")],
  denied: ["shield", "bad", t("denied")],
  asked: ["shield", "warn", t("put to you")],
  unknown: ["dot", "plain", t("no result yet")],
};

/** The diffs of the turn shown, by position. They never change, and each costs a worker's time. */
let diffs = new Map();

export async function load(position, at, most = STEPS_AT_ONCE) {
  const route = `turns/${encodeURIComponent(position)}`;
  const whole = await get(route, { at, limit: PAGE });
  while (whole.next && whole.items.length < most) {
    const page = await get(route, { at: whole.position, limit: PAGE, cursor: whole.next });
    whole.items.push(...page.items);
    whole.next = page.next;
  }
  const withFiles = whole.turn.changes.filter((each) => each.files.length);
  const diffOf = async ({ position: own }) => [own, diffs.get(own) ?? (await loadDiff(own))];
  diffs = new Map(await Promise.all(withFiles.map(diffOf)));
  return { ...whole, diffs };
}

const loadDiff = (position) =>
  get(`changes/${position}/patch`).catch((error) => {
    if (error instanceof Refusal) return { error: error.message };
    throw error;
  });

export const continueButton = ({ position }) =>
  action(t("Continue"), "continue", { position }, { look: "primary" });

export function draw({ turn, items, next, diffs: loaded }) {
  const { label, tone } = parts.turnLook(turn);
  const { stops, approvals } = store.loaded.status;
  const isHere = (each) => items.some(({ position }) => position === each.position);
  const stop = stops.find(isHere);
  const lasted = turn.end && duration((new Date(turn.end) - new Date(turn.start)) / 1000);
  const facts = [
    time(turn.start, "full"),
    lasted,
    t("calls: {n}", { n: number(turn.calls) }),
    t("tokens: {n}", { n: number(turn.tokens) }),
    turn.cost,
  ];
  return [
    h(
      "div.answer",
      h("div.title", badge(label, tone), parts.taintBadge(turn.taint)),
      parts.factsOf(turn) && h("p.facts", parts.factsOf(turn)),
      turn.reply && h("blockquote.said", parts.folding(turn.reply)),
      turn.note && h("p.reason", t("Its note: {words}", { words: turn.note })),
      turn.error && h("pre.output", turn.error),
      turn.taint !== "clean" && h("p.reason", parts.taintMeaning(turn.taint)),
      h(
        "p.meta",
        parts.sessionLink(turn.session),
        facts.map((each) => each && h("span", each)),
      ),
      h(
        "div.buttons",
        stop && continueButton(stop),
        link(t("What led to it"), whyLink(turn.opened), "plain"),
      ),
    ),
    approvals.filter((each) => each.state === "pending" && isHere(each)).map(approval),
    turn.changes.map((each) => changes(each, loaded.get(each.position))),
    h("h3", t("Step by step")),
    items.length
      ? h(
          "ol.steps",
          items.map((each) => step(each, turn)),
        )
      : h("p.meta", t("It made no call.")),
    next && link(t("Show more"), href({ steps: items.length + STEPS_AT_ONCE }), "plain"),
  ];
}

function step({ position, time: at, session, kind, text, call }, turn) {
  const subagent = session !== turn.session && badge(t("subagent"), "plain", parts.sessionName(session));
  const key = { "data-key": position };
  if (!call) {
    const mark = { reply: ["speech", "accent"], message: ["person", "human"] }[kind] ?? ["dot", "plain"];
    const content = kind === "event" ? h("a.reason", { href: whyLink(position) }, text) : parts.folding(text);
    return h("li.step", key, symbol(...mark), h("div.grow", content), subagent, h("time", time(at)));
  }
  const [name, tone, verdict] = RESULTS[call.status];
  const said = call.exit_code ? t("exit code {code}", { code: call.exit_code }) : verdict;
  return h(
    "li",
    key,
    h(
      "details",
      h(
        "summary.step",
        symbol(name, tone),
        h("code.grow", text),
        subagent,
        said && badge(said, tone),
        call.seconds >= 1 && h("span.meta", duration(call.seconds)),
        h("time", time(at)),
      ),
      h("div.result", parts.fields(parts.argumentsOf(call.arguments)), parts.whyButton(position)),
    ),
    call.reason && h("p.result.reason", call.reason),
    call.output && call.status !== "denied" && h("pre.result.output.short", call.output),
  );
}

function changes(changed, diff) {
  const { undone_by: undos, counts } = changed;
  const others = [
    ...changed.uncovered.map((each) => t("{path} changed, and has no copy.", each)),
    ...changed.commits.map((each) => t("Commit {id}: {subject}", { ...each, id: each.id.slice(0, 10) })),
    ...changed.refs.map((each) => t("The git ref {ref} moved.", each)),
    changed.shared &&
      t("Some of this may be the work of another session or of a human, done at the same time."),
  ];
  const file = (each) =>
    h(
      "li",
      h("code.grow", each.path),
      each.how !== "changed" && badge(each.how === "added" ? t("added") : t("removed"), "plain"),
      each.lines_added != null && [
        h("span.added", `+${each.lines_added}`),
        h("span.removed", `−${each.lines_removed}`),
      ],
    );
  return h(
    "section.changes",
    { "data-key": changed.position, "aria-label": t("Files changed"), tabindex: -1 },
    h(
      "header",
      h("h3.grow", changed.headline),
      undos.length > 0 && [
        badge(t("undo was run"), "warn"),
        control(
          t("Redo"),
          `redo ${changed.position}`,
          () => undo(undos.at(-1), t("Take the undo back?"), t("Redo")),
          "quiet",
        ),
      ],
      counts.added + counts.changed + counts.removed > 0 &&
        control(t("Undo"), `undo ${changed.position}`, () =>
          undo(changed.turn, t("Undo this turn's changes?"), t("Undo")),
        ),
    ),
    h("ul.files", (diff?.files ?? changed.files).slice(0, PAGE).map(file)),
    others.map((text) => text && h("p.reason", text)),
    diff && (diff.error ? h("p.reason", diff.error) : diffLines(diff, changed.turn)),
  );
}

function diffLines({ patch, complete }, turn) {
  const lines = patch.trimEnd().split("\n");
  const kindOf = (line, index) => {
    const naming = (first) => lines[first]?.startsWith("--- ") && lines[first + 1]?.startsWith("+++ ");
    if (line.startsWith("diff ") || naming(index) || naming(index - 1)) return "file";
    return { "+": "added", "-": "removed", "@": "place" }[line[0]] ?? "same";
  };
  const rest = t("The diff goes on. `wakeledger changes --turn {turn} --patch` prints it all.", { turn });
  return [
    patch &&
      h(
        "pre.diff",
        lines.slice(0, MAX_DIFF_LINES).map((line, index) => h(`span.${kindOf(line, index)}`, line)),
      ),
    (!complete || lines.length > MAX_DIFF_LINES) && h("p.reason", parts.prose(rest)),
  ];
}

/** Show what an undo would do, and do exactly that if the human agrees. */
async function undo(turn, title, label, overwrite = []) {
  const preview = await get("undo", { turn, overwrite });
  const kept = preview.kept.filter((each) => each.why === "changed_since").map((each) => each.path);
  const answer = await ask({
    title,
    content: [
      h("pre.output", preview.text),
      kept.length > 0 &&
        tick("overwrite", t("Restore the files that have changed since as well"), !preview.confirm),
    ],
    label,
    submit:
      (preview.confirm || kept.length > 0) &&
      ((values) =>
        values.overwrite
          ? kept
          : preview.confirm && send("undo", { turn, overwrite, confirm: preview.confirm })),
  });
  return answer === kept ? undo(turn, title, label, [...overwrite, ...kept]) : answer;
}
