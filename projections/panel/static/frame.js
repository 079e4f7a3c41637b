// The frame around every page: the top bar, and banners for a lost connection, an error, the past or a pause.

import { action } from "./actions.js";
import { mayAct } from "./api.js";
import { h } from "./dom.js";
import { time } from "./format.js";
import { icon } from "./icons.js";
import { t } from "./language.js";
import { badge, iconButton } from "./parts.js";
import { store } from "./store.js";
import { step } from "./timeline.js";
import { pageLink, toNow } from "./view.js";

const THEME = "wakeledger.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

const logo = () => h("img", { src: "/panel/logo.svg", alt: "" });

export function top(pages, current) {
  const { loaded, connection } = store;
  const tab = ([name, { title }]) =>
    h("a", { href: pageLink(name), "aria-current": name === current && "page" }, title);
  const [tone, label] = { live: ["good", t("Live")], lost: ["bad", t("Offline")] }[connection] ?? [
    "plain",
    t("Connecting"),
  ];
  return h(
    "header.top",
    h(
      "div.bar",
      h("span.brand", logo(), h("span", "wakeledger")),
      h("nav", Object.entries(pages).map(tab)),
      loaded?.status.health.bridges.some((each) => each.host_version === "simulated") &&
        badge(t("simulated"), "accent"),
      !mayAct() && badge(t("read-only"), "plain"),
      h("span.connection", h("span.pulse", { "data-tone": tone }), label),
      iconButton("theme", t("Light or dark"), switchTheme),
      loaded && !loaded.status.paused && action(t("Pause all"), "pause", {}),
    ),
    banners(store),
  );
}

function banners({ loaded, connection, error }) {
  const banner = (key, tone, name, text, ...buttons) =>
    h("div.banner", { "data-key": key, "data-tone": tone }, icon(name), h("p", text), buttons);
  const back = h("button.button.plain", { onclick: toNow }, t("Back to now"));
  const status = loaded?.status;
  return [
    connection === "lost" &&
      banner(
        "lost",
        "bad",
        "alert",
        t("The service is not answering, so this may be out of date. Reconnecting…"),
      ),
    connection !== "lost" && error && banner("error", "bad", "alert", error, back),
    loaded?.view.at &&
      banner(
        "past",
        "past",
        "clock",
        t("This is the past: {time}, after event {n}.", {
          time: time(status.time, "full"),
          n: status.position,
        }),
        iconButton("left", t("One event back"), () => step(-1)),
        iconButton("right", t("One event forward"), () => step(1)),
        back,
      ),
    status?.paused &&
      banner(
        "paused",
        "warn",
        "pause",
        t("All wakes are paused. The gate stays on."),
        action(t("Resume all"), "resume", {}),
      ),
  ];
}

export const locked = (reason) =>
  h(
    "main.locked",
    logo(),
    h("h1", t("Open the panel with a fresh link")),
    h("p", reason ?? t("This browser is not signed in, or its sign-in has expired.")),
    h("p", t("Run this in a terminal, or type “/wake panel” in a session:")),
    h("code", "wakeledger panel"),
  );

function switchTheme() {
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (root.dataset.theme = dark ? "light" : "dark"));
}
