// Where notifications go, and whether they arrive.

import { action, ask, control, send } from "./actions.js";
import { h } from "./dom.js";
import { field } from "./fields.js";
import { relative } from "./format.js";
import { t } from "./language.js";
import { badge, empty, item, machine, prose, rows, section } from "./parts.js";

export function channels(status) {
  const row = ({ id, node, service, phone, waiting, sent_at, failure }) => {
    const confirm = () => ({ title: t("Send nothing more to {service}?", { service }) });
    return item(
      "li.row.wraps",
      id,
      h(
        "div.grow",
        h(
          "div.title",
          service,
          machine(node),
          phone && badge(t("answers from a phone"), "accent"),
          failure && badge(t("failed"), "bad"),
        ),
        h(
          "p.meta",
          h(
            "span",
            sent_at ? t("last sent {when}", { when: relative(sent_at, status.time) }) : t("nothing sent yet"),
          ),
          waiting > 0 && h("span", t("waiting: {n}", { n: waiting })),
          failure && h("span", failure),
        ),
      ),
      h(
        "div.buttons",
        action(t("Send a test"), "notify_test", { channel: id }, { look: "quiet" }),
        action(t("Remove"), "notify_remove", { channel: id }, { look: "quiet", confirm }),
      ),
    );
  };
  const none = empty(
    "bell",
    t("Nothing tells you when you are needed"),
    t("Add a channel, or run `wakeledger notify phone` to answer from your phone."),
  );
  return section(
    "channels",
    t("Notifications"),
    status.channels.length ? rows(status.channels, row) : none,
    addButton(),
  );
}

function addButton() {
  const add = () =>
    ask({
      title: t("Add a channel"),
      content: [
        field(t("Its Apprise URL"), h("input", { name: "url", required: true, autocomplete: "off" })),
        h(
          "p.reason",
          prose(t("The URL is a credential, so it is kept under `tokens/` and never in the log.")),
        ),
      ],
      label: t("Add the channel"),
      submit: (values) => send("notify_add", values),
    });
  return control(t("Add a channel"), "add channel", add);
}
