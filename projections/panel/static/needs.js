// The overview's "Needs you" cards: everything that waits for a human, most urgent first.

import { action } from "./actions.js";
import { h } from "./dom.js";
import { near, relative } from "./format.js";
import { t } from "./language.js";
import { badge, fields, prose, sessionLink, symbol, taintBadge, terms, whyButton, words } from "./parts.js";
import { whyLink } from "./view.js";

export function needs(status) {
  const unseen = status.notices.filter((each) => each.stage === "finished" && each.kind !== "rider");
  const stuck = status.triggers.filter((each) => each.state === "suspended");
  return [
    ...status.health.problems.map((text) => trouble(text, "bad")),
    ...status.approvals.filter((each) => each.state === "pending").map((each) => approval(each, status)),
    ...status.grants.filter((each) => each.state === "proposed").map(proposal),
    ...stuck.map((each) => suspended(each, status)),
    ...status.health.warnings.map((text) => trouble(text, "warn")),
    ...(unseen.length ? [unseenTurns(unseen, status)] : []),
  ];
}

function need(key, mark, title, about, content, buttons) {
  return h(
    "article.card.need",
    { "data-key": key },
    mark,
    h("div.heading", h("h3", title), about && h("p.meta", about)),
    buttons && h("div.buttons", buttons),
    content && h("div.content", content),
  );
}

const trouble = (text, tone) =>
  h("article.card.trouble", { "data-key": text }, symbol("alert", tone), h("p", prose(text)));

function approval(call, status) {
  const body = { approval: call.id };
  return need(
    call.id,
    symbol("shield", call.led ? "bad" : "warn"),
    t("Allow this {tool} call once?", { tool: call.tool }),
    [sessionLink(call.session), h("span", near(call.time, status.time)), call.cwd && h("span", call.cwd)],
    [
      call.led && h("p.caution", t("A stranger may have dictated this call.")),
      callArguments(call.arguments),
      h("p.reason", call.reason),
    ],
    [
      whyButton(call.position),
      action(t("Reject"), "reject", body),
      action(t("Approve"), "approve", body, { look: call.led ? "plain" : "primary" }),
    ],
  );
}

/** Show every argument of a call in full, since the human approves exactly these arguments. */
function callArguments(json) {
  try {
    const parsed = JSON.parse(json);
    if (parsed?.constructor === Object) return fields(Object.entries(parsed));
  } catch {
    // Masking a secret can break the JSON, and then the text is shown as it was stored.
  }
  return fields([[t("arguments"), words(json)]]);
}

function proposal(grant) {
  const body = { grant: grant.id };
  return need(
    grant.id,
    symbol("key", "accent"),
    t("The agent asks for a grant"),
    [sessionLink(grant.session), h("span", grant.id)],
    [h("blockquote", words(grant.purpose)), terms(grant.terms)],
    [
      whyButton(grant.position),
      action(t("Decline"), "revoke", body),
      action(t("Confirm"), "confirm", body, { look: "primary" }),
    ],
  );
}

function suspended(trigger, status) {
  const ended = status.grants.find((grant) => grant.id === trigger.grant);
  const confirm = [
    h(
      "p",
      t("Renew grant {id}, with a fresh budget and for as long again? Its terms were:", {
        id: trigger.grant,
      }),
    ),
    ended && terms(ended.terms),
  ];
  return need(
    trigger.id,
    symbol("stop", "warn"),
    t("No longer waking: {name}", { name: trigger.title ?? trigger.schedule }),
    [sessionLink(trigger.session), h("span", prose(trigger.held ?? ""))],
    null,
    [
      action(
        t("Cancel it"),
        "cancel",
        { trigger: trigger.id },
        { confirm: t("Cancel {id} for good?", trigger) },
      ),
      !trigger.reasons.includes("target_gone") &&
        action(t("Renew"), "renew", { grant: trigger.grant }, { confirm }),
    ],
  );
}

function unseenTurns(notices, status) {
  const latest = notices.toSorted((a, b) => b.position - a.position);
  const row = (notice) =>
    h(
      "li.row",
      { "data-key": notice.id },
      h("time", near(notice.time, status.time)),
      h("a.grow.line", { href: whyLink(notice.position) }, notice.about),
      notice.outcome !== "completed" && badge(notice.outcome, "bad"),
      notice.taint !== "clean" && taintBadge(notice.taint),
      sessionLink(notice.session),
      action(t("Seen"), "ack", { notice: notice.id }, { look: "quiet" }),
    );
  return need(
    "unseen",
    symbol("wake", "accent"),
    t("Woken turns that nobody has seen: {n}", { n: notices.length }),
    h("span", t("Latest: {when}", { when: relative(latest[0].time, status.time) })),
    h("details.inline", h("summary", t("Show them")), h("ul.rows", latest.map(row))),
    action(t("Mark all seen"), "ack", {}),
  );
}
