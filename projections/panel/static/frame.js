// The frame around every page: the top bar, and banners for what holds on all of them.

import { action } from "./actions.js";
import { mayAct } from "./api.js";
import { h } from "./dom.js";
import { time, zoneShown } from "./format.js";
import { icon } from "./icons.js";
import { circumstances, language, switchLanguage, t } from "./language.js";
import { hasNoHost } from "./overview.js";
import { badge, iconButton, link, prose } from "./parts.js";
import { store } from "./store.js";
import { step } from "./timeline.js";
import { pageLink, toNow, whyLink } from "./view.js";

const THEME = "wakeledger.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

const logo = () => h("img", { src: "/panel/logo.svg", alt: "" });

const languageButton = () =>
  !circumstances.language_fixed &&
  h(
    "button.button.quiet",
    { onclick: switchLanguage, "data-key": "language" },
    language === "en" ? "中文" : "English",
  );

export function top(pages, current) {
  const status = store.loaded?.status;
  const tab = ([name, { title }]) =>
    h("a", { href: pageLink(name), "aria-current": name === current && "page" }, title);
  const [tone, label] = connection(status);
  const [verb, name] = status?.paused ? [t("Resume all"), "resume"] : [t("Pause all"), "pause"];
  return h(
    "header.top",
    h(
      "div.bar",
      h("span.brand", logo(), h("span", "wakeledger")),
      h("nav", Object.entries(pages).map(tab)),
      circumstances.demo && badge(t("simulated"), "accent"),
      h("span.connection", { title: label }, h("span.pulse", { "data-tone": tone }), h("span", label)),
      languageButton(),
      iconButton("theme", t("Light or dark"), switchTheme),
      status && action(verb, name, {}, { key: "pause all" }),
    ),
    pressingBanners(store),
  );
}

function connection(status) {
  if (store.connection === "lost") return ["bad", t("Offline")];
  if (store.connection !== "live") return ["plain", t("Connecting")];
  return status && !store.loaded.view.at && hasNoHost(status)
    ? ["warn", t("No host yet")]
    : ["good", t("Live")];
}

const banner = (key, tone, name, text, ...buttons) =>
  h("div.banner", { "data-key": key, "data-tone": tone }, icon(name), h("p", text), buttons);

/** These stay in sight as the page scrolls. */
function pressingBanners({ loaded, connection: state, error }) {
  const back = () => h("button.button.plain", { onclick: toNow }, t("Back to now"));
  const lost = circumstances.demo
    ? t("The demo has ended, or is not answering. Run `wakeledger demo` to start another.")
    : t(
        "The service is not answering, so this may be out of date. Start it with `wakeledger serve`, or run `wakeledger doctor`. This page reconnects by itself.",
      );
  return [
    state === "lost" && banner("lost", "bad", "alert", prose(lost)),
    state !== "lost" && error && banner("error", "bad", "alert", prose(error), link(t("Start over"), "#", "plain")),
    loaded?.past && pastBanner(loaded, back()),
    loaded?.status.paused && banner("paused", "warn", "pause", t("All wakes are paused. The gate stays on.")),
  ];
}

function pastBanner({ status, past: { event, head } }, back) {
  return banner(
    "past",
    "past",
    "clock",
    [
      t("This is the past: {time}, after event {n}.", {
        time: time(status.time, "full"),
        n: status.position,
      }),
      event && h("a.line", { href: whyLink(event.position) }, event.summary),
    ],
    iconButton("left", t("One event back"), () => step(-1), {
      "aria-disabled": status.position <= 1 && "true",
    }),
    iconButton("right", t("One event forward"), () => step(1), {
      "aria-disabled": status.position >= head && "true",
    }),
    back,
  );
}

/** These scroll away with the page. The overview has its own cards for problems. */
export function notices({ status }, page) {
  const [problem, ...more] = page === "overview" ? [] : status.health.problems;
  const readOnly = t(
    "This link is read-only: it was asked for with --read-only, or without a terminal, as by an agent. To act here, run `wakeledger panel` in a terminal, or type `/wake panel` in a session.",
  );
  const strangeZone = t("This browser does not know the time zone {zone}, so times are in UTC.", {
    zone: status.time_zone,
  });
  return [
    problem &&
      banner(
        "problem",
        "bad",
        "alert",
        prose(problem),
        more.length > 0 && link(t("{n} more", { n: more.length }), pageLink("overview"), "plain"),
      ),
    status.watch_only &&
      banner(
        "watch-only",
        "warn",
        "shield",
        t(
          "Watch-only mode is on: the shell rules stop only what no approval could lift, and record the rest.",
        ),
      ),
    !mayAct() && banner("read-only", "plain", "key", prose(readOnly)),
    zoneShown() !== status.time_zone && banner("zone", "warn", "clock", strangeZone),
  ];
}

export const locked = (reason) =>
  h(
    "main.welcome",
    logo(),
    h("h1", t("Open the panel with a fresh link")),
    h("p", reason ?? t("This browser is not signed in, or its sign-in has expired.")),
    circumstances.demo
      ? [
          h("p", t("Press Enter in the terminal where the demo runs, or start another:")),
          h("code", "wakeledger demo"),
        ]
      : [
          h("p", t("Run this in a terminal, or type “/wake panel” in a session:")),
          h("code", "wakeledger panel"),
        ],
    languageButton(),
  );

function switchTheme() {
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (root.dataset.theme = dark ? "light" : "dark"));
}
