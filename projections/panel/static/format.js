// Formatting times and numbers. Times use the configured time zone, as the service's own sentences do.

import { language, t } from "./language.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const DATE = { month: "short", day: "numeric" };
const STYLES = {
  clock: CLOCK,
  seconds: { ...CLOCK, second: "2-digit" },
  date: DATE,
  day: { weekday: "short", year: "numeric", ...DATE },
  full: { weekday: "short", ...DATE, ...CLOCK },
  dated: { year: "numeric", ...DATE, ...CLOCK },
  offset: { timeZoneName: "longOffset" },
};
const formats = new Map();
let zone = "UTC";

/** Show times in this zone, or in UTC if the browser does not know it. */
export function useZone(name) {
  if (name !== zone) formats.clear();
  try {
    new Date().toLocaleString("en", { timeZone: name }); // Throws for an unknown zone.
    zone = name;
  } catch {
    zone = "UTC";
  }
}

export const zoneShown = () => zone;

export function time(instant, style = "clock") {
  if (!formats.has(style))
    formats.set(style, new Intl.DateTimeFormat(language, { ...STYLES[style], timeZone: zone }));
  return formats.get(style).format(new Date(instant));
}

/** An ISO time on the zone's clock, such as 2027-01-05T02:16:00+08:00, so that a URL agrees with the page. */
export function zoned(instant) {
  const [offset, sign, hours, minutes] = time(instant, "offset").match(/([+-])(\d\d):(\d\d)/) ?? ["Z"];
  const ahead = sign ? Number(`${sign}1`) * (hours * HOUR + minutes * MINUTE) : 0;
  return new Date(new Date(instant).getTime() + ahead).toISOString().slice(0, 19) + offset;
}

/** Format an instant, leaving out the date if the instant is within half a day of `now`. */
export function near(instant, now) {
  const apart = Math.abs(new Date(instant) - new Date(now));
  return time(instant, apart < 12 * HOUR ? "clock" : apart < 180 * DAY ? "full" : "dated");
}

export function relative(instant, now) {
  const minutes = (new Date(instant) - new Date(now)) / MINUTE;
  const [size, unit] =
    Math.abs(minutes) < 90 ? [1, "minute"] : Math.abs(minutes) < 2160 ? [60, "hour"] : [1440, "day"];
  const count = Math.round(minutes / size);
  const style = { style: "short", numeric: count ? "always" : "auto" };
  return new Intl.RelativeTimeFormat(language, style).format(count, count ? unit : "second");
}

export const duration = (seconds) =>
  seconds < 90 ? t("{n} s", { n: Math.round(seconds) }) : t("{n} min", { n: Math.round(seconds / 60) });

export const number = (value) => value.toLocaleString(language);

export const dollars = (usd, decimals = 2) =>
  `$${usd.toLocaleString(language, { minimumFractionDigits: decimals, maximumFractionDigits: decimals })}`;

export const listed = (items) => new Intl.ListFormat(language, { style: "narrow" }).format(items);

export const sum = (values) => values.reduce((total, value) => total + value, 0);
