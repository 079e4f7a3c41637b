// What the user has taught the gate: calls that are always allowed, team rules, and watch-only mode.

import { action, ask, control, send } from "./actions.js";
import { h } from "./dom.js";
import { choiceField } from "./fields.js";
import { near } from "./format.js";
import { t } from "./language.js";
import { item, rows, section, sessionLink, visible } from "./parts.js";
import { whyLink } from "./view.js";

export const exactLines = (lines) => h("pre.output", visible(lines.join("\n")));

export function alwaysButton({ id, patterns, project }) {
  const reaches = [
    ["session", t("In this session")],
    project && ["project", t("In every session in {project}", { project })],
  ];
  const always = () =>
    ask({
      title: t("Always allow calls like this?"),
      content: [
        h("p", t("This call runs, and from now on so does any that matches:")),
        exactLines(patterns),
        choiceField(t("Where"), "always", reaches.filter(Boolean)),
      ],
      label: t("Always allow"),
      submit: (values) => send("approve", { approval: id, ...values }),
    });
  return patterns.length > 0 && control(t("Always allow"), `always ${id}`, always, "quiet");
}

export function lessons({ allowed }) {
  const row = ({ id, kind, position, session, project, patterns, uses, outdated }) => {
    const trust = outdated
      ? t("not in force: {file} has changed since you trusted it", { file: ".wakeledger.toml" })
      : t("the team's rules, which you trust");
    const confirm = () => ({ title: t("Stop allowing this?"), content: exactLines(patterns) });
    return item(
      "li.row.wraps",
      id,
      h(
        "div.grow",
        h("a", { href: whyLink(position) }, h("code.text", visible(patterns.join("\n")))),
        h(
          "p.meta",
          session ? sessionLink(session) : h("span", project),
          h("span", kind === "command" ? t("calls let through: {n}", { n: uses }) : trust),
        ),
      ),
      action(t("Revoke"), "revoke", { grant: id }, { look: "quiet", confirm }),
    );
  };
  return allowed.length > 0 && section("allowed", t("Always allowed"), rows(allowed, row));
}

export function watched({ watched: calls, time }) {
  const row = ({ position, call, rule, session, time: made }) =>
    item(
      "li.row",
      position,
      h(
        "div.grow",
        h("a", { href: whyLink(position) }, call),
        h(
          "p.meta",
          session && sessionLink(session),
          h("span", near(made, time)),
          h("span", t("rule {rule}", { rule })),
        ),
      ),
    );
  const latest = calls.toSorted((a, b) => b.position - a.position);
  return (
    calls.length > 0 && section("watched", t("Ran only because of watch-only mode"), rows(latest, row, 4))
  );
}
