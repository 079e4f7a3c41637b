// Formatting times and numbers. Times use the configured time zone, as the service's own sentences do.

import { language } from "./language.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const DAY = { weekday: "short", month: "short", day: "numeric" };
const STYLES = {
  clock: CLOCK,
  seconds: { ...CLOCK, second: "2-digit" },
  date: { month: "short", day: "numeric" },
  day: DAY,
  full: { ...DAY, ...CLOCK },
};
const formats = new Map();
let zone = "UTC";

export function useZone(name) {
  if (name !== zone) formats.clear();
  zone = name;
}

export function time(instant, style = "clock") {
  if (!formats.has(style))
    formats.set(style, new Intl.DateTimeFormat(language, { ...STYLES[style], timeZone: zone }));
  return formats.get(style).format(new Date(instant));
}

/** Format an instant, leaving out the date if the instant is within half a day of `now`. */
export const near = (instant, now) =>
  time(instant, Math.abs(new Date(instant) - new Date(now)) < 12 * HOUR ? "clock" : "full");

export function relative(instant, now) {
  const minutes = (new Date(instant) - new Date(now)) / MINUTE;
  const [size, unit] =
    Math.abs(minutes) < 90 ? [1, "minute"] : Math.abs(minutes) < 2160 ? [60, "hour"] : [1440, "day"];
  const count = Math.round(minutes / size);
  const style = { style: "short", numeric: count ? "always" : "auto" };
  return new Intl.RelativeTimeFormat(language, style).format(count, count ? unit : "second");
}

export const number = (value) =>
  value.toLocaleString(language, { notation: value < 10_000 ? "standard" : "compact" });

export const sum = (values) => values.reduce((total, value) => total + value, 0);
