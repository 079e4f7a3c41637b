// The overview's "Needs you" cards: everything that waits for a human, most urgent first.

import { action, control, send } from "./actions.js";
import { cancelButton } from "./alarms.js";
import { h } from "./dom.js";
import { listed, near, relative } from "./format.js";
import { alwaysButton, exactLines } from "./gate.js";
import { grantName, renewButton, revokeButton, terms, triggerName, triggersOf } from "./grants.js";
import { t } from "./language.js";
import { acceptButton, forgetButton } from "./memory.js";
import * as parts from "./parts.js";
import { store } from "./store.js";
import { continueButton } from "./turn.js";
import { pageLink, turnLink } from "./view.js";

const { argumentsOf, fields, item, link, prose, sessionLink, symbol, whyButton, words } = parts;

export function needs(status, held) {
  const grantWarnings = status.grants.map((each) => each.warning);
  return [
    ...status.approvals.filter((each) => each.state === "pending").map(approval),
    ...status.grants.filter((each) => each.state === "proposed").map(proposal),
    ...status.stops.map(stop),
    ...troubledTurns(status),
    ...status.lost_jobs.map(lostJob),
    ...status.grants.filter(wantsRenewal).map(endingGrant),
    ...status.team_rules.filter((each) => each.digest && !each.trusted && each.folder).map(teamRules),
    ...held.entries.map(heldMemory),
    ...(held.more ? [moreMemories(held)] : []),
    ...status.health.warnings
      .filter((text) => !grantWarnings.includes(text))
      .map((text) => trouble(text, "warn")),
  ];
}

function need({ key, mark, title, about, content, buttons }) {
  return item(
    "article.card.need",
    key,
    symbol(...mark),
    h("div.heading", h("h3", title), h("p.meta", about)),
    content && h("div.content", content),
    h("div.buttons", buttons),
  );
}

const whereAndWhen = (session, instant) => [
  session && sessionLink(session),
  h("span", near(instant, store.loaded.status.time)),
];

export const trouble = (text, tone) =>
  item("article.card.trouble", text, symbol("alert", tone), h("p", prose(text)));

export function approval(call) {
  const body = { approval: call.id };
  // The human approves exactly these arguments, so every one is shown in full.
  const exactly = () => fields(argumentsOf(call.arguments));
  const warning = () => h("p.caution", t("A stranger may have dictated this call."));
  const askAgain = () => ({
    title: t("Approve a call that a stranger may have dictated?"),
    content: [
      exactly(),
      h("p", parts.taintMeaning("led")),
      call.stranger && [h("p", t("That text said:")), h("blockquote.outside", call.stranger)],
    ],
  });
  return need({
    key: call.id,
    mark: ["shield", call.led ? "bad" : "warn"],
    title: t("Allow this {tool} call once?", { tool: call.tool }),
    about: [whereAndWhen(call.session, call.time), call.cwd && h("span", call.cwd)],
    content: [call.led && warning(), exactly(), h("p.reason", call.reason)],
    buttons: [
      whyButton(call.position),
      alwaysButton(call),
      action(t("Reject"), "reject", body),
      action(t("Approve"), "approve", body, call.led ? { confirm: askAgain } : { look: "primary" }),
    ],
  });
}

function proposal(grant) {
  const body = { grant: grant.id };
  return need({
    key: grant.id,
    mark: ["key", "accent"],
    title: t("The agent asks for a grant"),
    about: sessionLink(grant.session),
    content: [
      h("blockquote", words(grant.purpose)),
      grant.exact && h("pre.output", parts.visible(grant.exact)),
      terms(grant),
      h("p.reason", grant.estimate),
      grant.caveat && h("p.notice", prose(grant.caveat)),
    ],
    buttons: [
      whyButton(grant.position),
      action(t("Decline"), "revoke", body),
      action(t("Confirm"), "confirm", body, { look: "primary" }),
    ],
  });
}

const stop = (stopped) =>
  need({
    key: `stop ${stopped.position}`,
    mark: ["pause", "warn"],
    title: t("Stopped by a limit"),
    about: whereAndWhen(stopped.session, stopped.time),
    content: h("p.reason.facts", prose(stopped.reason)),
    buttons: [link(t("Open the turn"), turnLink(stopped.position)), continueButton(stopped)],
  });

/** A card for each kind of trouble in turns that nobody has seen. Turns with the same trouble share one. */
function troubledTurns(status) {
  const troubles = status.turns.flatMap((turn) => {
    const denied = turn.stopped.filter((each) => !each.approval);
    const unanswered = turn.state === "needs_you" && !turn.stopped.length && !turn.answered;
    const asksForGrant = status.grants.some(
      (each) => each.state === "proposed" && turn.position < each.position && each.position < turn.ended,
    );
    const failed =
      ["failed", "cut_short"].includes(turn.state) ||
      (turn.state !== "limit" && turn.claim === "failed") ||
      (!asksForGrant && (unanswered || (turn.claim === "needs_you" && turn.state === "done")));
    return denied.length || failed ? [{ turn, denied }] : [];
  });
  const kind = ({ turn, denied }) => JSON.stringify([turn.session, turn.about, turn.state, denied[0]?.call]);
  return [...Map.groupBy(troubles, kind)].map(([key, alike]) => {
    const { turn, denied } = alike.at(-1);
    const { label, tone, name } = parts.turnLook(turn);
    const calls = [...new Map(denied.map((each) => [each.call, each])).values()];
    return need({
      key,
      mark: denied.length ? ["shield", "bad"] : [name, tone === "good" ? "warn" : tone],
      title: denied.length
        ? t("Denied, and no approval can lift it")
        : `${tone === "good" ? t("Needs you") : label} · ${turn.about}`,
      about: [
        whereAndWhen(turn.session, turn.start),
        alike.length > 1 && h("span", t("{n} times", { n: alike.length })),
      ],
      content: denied.length ? calls.map(denial) : failure(turn),
      buttons: [
        link(t("Open the turn"), turnLink(turn.position)),
        seenButton(
          key,
          alike.map((each) => each.turn),
        ),
      ],
    });
  });
}

const denial = ({ call, reason }) => [h("pre.output", call), h("p.reason", reason)];

function failure(turn) {
  const { failure: failed, error, note } = turn;
  const shown = error ?? (failed && [failed.call, failed.output].filter(Boolean).join("\n"));
  return [
    h("p.reason.facts", parts.factsOf(turn)),
    note && h("blockquote", note),
    shown && h("pre.output.short", shown),
  ];
}

/** Turns are marked one by one through their notices. Without a notice, only the whole session can be. */
function seenButton(key, turns) {
  const known = store.loaded.status.notices.map((each) => each.id);
  if (!turns.every((turn) => known.includes(turn.notice))) return sessionSeenButton(turns[0].session);
  const markEach = async () => {
    let answer;
    for (const notice of new Set(turns.map((turn) => turn.notice))) answer = await send("ack", { notice });
    return answer;
  };
  return control(t("Seen"), `seen ${key}`, markEach);
}

const sessionSeenButton = (session) => action(t("Mark the session seen"), "ack", { session });

const lostJob = (job) =>
  need({
    key: `job ${job.position}`,
    mark: ["alert", "bad"],
    title: t("A background job was lost when its host stopped"),
    about: whereAndWhen(job.session, job.started),
    content: h("pre.output", job.call),
    buttons: [whyButton(job.position), sessionSeenButton(job.session)],
  });

const wantsRenewal = (grant) =>
  grant.renewal && grant.basis !== "approval" && (grant.warning || triggersOf(grant).some(hasStopped));

/** The user knows of a grant that they revoked, until a wake is missed for it. */
const hasStopped = ({ state, blocked, grant }) =>
  state === "suspended" ||
  (["renew", "move"].includes(blocked?.remedy) &&
    store.loaded.status.grants.some((each) => each.id === grant && each.state !== "revoked"));

function endingGrant(grant) {
  const triggers = triggersOf(grant);
  const name = grantName(grant.id);
  const block = triggers.find(hasStopped)?.blocked;
  const gone = block?.remedy === "move";
  const ending = t("It ends {when}.", { when: relative(grant.expires, store.loaded.status.time) });
  const why = {
    live: grant.wakes_left == null ? ending : `${ending} ${t("Wakes left: {n}.", { n: grant.wakes_left })}`,
    exhausted: t("Its grant has no wakes left."),
    expired: t("Its grant has expired."),
    revoked: t("Its grant was revoked."),
  }[grant.state];
  const others = triggers.map(triggerName).filter((each) => each !== name);
  const waking = grant.state === "live" && !triggers.some(hasStopped);
  return need({
    key: grant.id,
    mark: [waking ? "clock" : "stop", "warn"],
    title: waking ? t("Running out: {name}", { name }) : t("No longer waking: {name}", { name }),
    about: [
      sessionLink(grant.session),
      h("span", block ? t("It will not wake: {why}.", block) : why),
      others.length > 0 && h("span", listed(others)),
    ],
    buttons: [
      triggers.length === 1 && cancelButton(triggers[0]),
      triggers.length > 1 &&
        triggers.map((each) => cancelButton(each, t("Cancel “{name}”", { name: triggerName(each) }))),
      !triggers.length && revokeButton(grant),
      !gone && renewButton(grant, "plain", true),
    ],
  });
}

const teamRules = ({ folder, digest, relaxes }) =>
  need({
    key: `rules ${folder}`,
    mark: ["shield", "accent"],
    title: t("Trust this project's rules?"),
    about: h("span", folder),
    content: [
      h("p.reason", t("They would relax the gate as follows. Until you trust them, they only tighten it.")),
      exactLines(relaxes),
    ],
    buttons: action(t("Trust"), "trust", { folder, digest }),
  });

const heldMemory = (entry) =>
  need({
    key: `memory ${entry.id}`,
    mark: ["note", "accent"],
    title: t("Remember this?"),
    about: [
      whereAndWhen(entry.session, entry.time),
      h("span", t("held back, since it came after untrusted text")),
    ],
    content: parts.folding(entry.text),
    buttons: [whyButton(entry.id), forgetButton(entry), acceptButton(entry)],
  });

const moreMemories = ({ total, entries }) =>
  need({
    key: "memories",
    mark: ["note", "accent"],
    title: t("More memories are held back: {n}", { n: total - entries.length }),
    buttons: link(t("Memory"), pageLink("memory"), "plain"),
  });
