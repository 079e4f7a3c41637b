// The panel's entry point: it signs in, draws the page that the URL names, and handles the keyboard.

import * as activity from "./activity.js";
import { signIn } from "./api.js";
import { h, patch } from "./dom.js";
import { drawer, loadDrawer } from "./drawer.js";
import { locked, notices, top } from "./frame.js";
import { t } from "./language.js";
import * as ledger from "./ledger.js";
import * as memory from "./memory.js";
import * as overview from "./overview.js";
import { follow, refresh, store } from "./store.js";
import { dock, step } from "./timeline.js";
import { drawerOf, href, pageLink, toNow, view } from "./view.js";
import * as wakes from "./wakes.js";

const PAGES = {
  overview: { title: t("Overview"), ...overview },
  wakes: { title: t("Wakes"), ...wakes },
  activity: { title: t("Activity"), ...activity },
  ledger: { title: t("Ledger"), ...ledger },
  memory: { title: t("Memory"), ...memory },
};
const KEYS = {
  "[": () => step(-1),
  "]": () => step(1),
  n: toNow,
  ...Object.fromEntries(
    Object.keys(PAGES).map((name, index) => [index + 1, () => location.assign(pageLink(name))]),
  ),
};

const root = document.getElementById("page");
const pageOf = ({ page }) => (Object.hasOwn(PAGES, page) ? page : "overview");
let refusedLink;

store.loadPage = (seen) => PAGES[pageOf(seen)].load?.(seen);
store.loadDrawer = loadDrawer;
store.draw = () => {
  const { loaded } = store;
  if (store.connection === "locked") return patch(root, [locked(refusedLink)]);
  const name = pageOf(loaded?.view ?? view());
  const before = { ...root.dataset };
  root.dataset.place = `${name} ${loaded?.view.cursor}`;
  root.dataset.drawer = drawerOf(loaded?.view ?? {});
  root.toggleAttribute("data-past", Boolean(loaded?.view.at));
  root.ariaBusy = JSON.stringify(loaded?.view) !== JSON.stringify(view()) && !store.error;
  patch(root, [
    top(PAGES, name),
    loaded && notices(loaded, name),
    h("main.page", { "data-key": name, tabindex: -1 }, loaded && PAGES[name].draw(loaded)),
    loaded && dock(loaded),
    drawer(loaded),
  ]);
  const dialog = root.querySelector(".drawer");
  if (!loaded?.drawer) dialog.close();
  else if (drawerOf(view())) dialog.showModal();
  if (root.dataset.place !== before.place) scrollTo(0, 0);
  if (root.dataset.drawer !== before.drawer && dialog.open) {
    dialog.firstChild.focus();
    dialog.scrollTo(0, 0);
  }
};

const { code } = view();
if (code) {
  history.replaceState(null, "", href({ code: null }));
  await signIn(code).catch((error) => (refusedLink = error.message));
}

addEventListener("hashchange", () => {
  if (view().code) return location.reload();
  store.draw();
  refresh();
});
addEventListener("keydown", (event) => {
  const typing = event.target.matches("input[type=search], select") || document.querySelector("dialog[open]");
  if (store.loaded && !typing && !event.metaKey && event.ctrlKey === event.altKey) KEYS[event.key]?.();
});

addEventListener("resize", () => store.draw());

store.draw();
follow();
