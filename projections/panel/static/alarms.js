// The forms and buttons that add, move, run and cancel a wake.

import { action, ask, control, send } from "./actions.js";
import { h } from "./dom.js";
import * as fields from "./fields.js";
import { HOUR, zoneShown, zoned } from "./format.js";
import { allows, triggerName } from "./grants.js";
import { t } from "./language.js";
import { store } from "./store.js";

const { field } = fields;

export const isAlarm = (trigger) => ["at", "every", "cron", "rrule"].includes(trigger.kind);

/** A choice of how to say when, and a field for each way. Only the chosen way's field shows. */
function whenFields(way, due = Date.now() + HOUR) {
  const ways = [
    ["at", t("Once")],
    ["every", t("Again and again")],
    ["cron", t("By a cron line")],
  ];
  return fields.sideBySide(
    fields.choiceField(t("When"), "way", ways, way),
    field(
      t("Time ({zone})", { zone: zoneShown() }),
      h("input", { type: "datetime-local", name: "at", value: zoned(due).slice(0, 16), required: true }),
    ),
    fields.numberField(t("Minutes between wakes"), "every", 60, { required: true }),
    field(t("Cron line"), h("input", { name: "cron", placeholder: "0 9 * * 1-5", required: true })),
  );
}

function showChosenWay({ way }, form) {
  for (const name of ["at", "every", "cron"])
    form.elements[name].closest("label").hidden = form.elements[name].disabled = name !== way;
}

const whenIn = ({ at, every, cron }) => ({
  at,
  every_seconds: every && every * 60,
  cron,
  time_zone: zoneShown(),
});

export function addButton() {
  const add = () =>
    ask({
      title: t("Add a wake"),
      content: [
        fields.sessionField(),
        fields.textField(t("What the agent is to do"), "note"),
        whenFields("at"),
        fields.toolsField(),
        h("p.reason", t("It gets a grant of its own, with enough wakes for its schedule.")),
      ],
      label: t("Add the wake"),
      changed: showChosenWay,
      submit(values) {
        const { session, note } = values;
        const alarm = { session, note, tools: fields.toolsIn(values), ...whenIn(values) };
        return send("alarm", alarm, t("Added “{name}”.", { name: triggerName({ name: note }) }));
      },
    });
  return fields.wakeable().length > 0 && control(t("Add a wake"), "add", add);
}

export function moveButton(trigger) {
  const done = t("Moved “{name}”.", { name: triggerName(trigger) });
  const move = () =>
    ask({
      title: `${t("Move")} · ${triggerName(trigger)}`,
      content: [
        h("p.reason", t("It is set for: {schedule}. The new schedule replaces that.", trigger)),
        whenFields(trigger.kind === "rrule" ? "cron" : trigger.kind, trigger.due ?? undefined),
      ],
      label: t("Move"),
      changed: showChosenWay,
      submit: (values) => send("reschedule", { trigger: trigger.id, ...whenIn(values) }, done),
    });
  return control(t("Move"), `move ${trigger.id}`, move, "quiet");
}

export function runButton(trigger) {
  const grant = store.loaded.status.grants.find((each) => each.id === trigger.grant);
  const confirm = () => ({
    title: t("Run “{name}” now?", { name: triggerName(trigger) }),
    content: h(
      "p",
      t("This is one extra run, and its schedule stays as it is."),
      " ",
      grant && allows(grant),
    ),
  });
  const done = t("One extra run of “{name}” is due now.", { name: triggerName(trigger) });
  return action(t("Run now"), "run", { trigger: trigger.id }, { look: "quiet", confirm, done });
}

export function cancelButton(trigger, label = t("Cancel it")) {
  const confirm = () => ({
    title: t("Cancel “{name}” for good?", { name: triggerName(trigger) }),
    content: h("p", t("It will no longer wake the session {schedule}.", trigger)),
  });
  return action(label, "cancel", { trigger: trigger.id }, { look: "quiet", confirm });
}
