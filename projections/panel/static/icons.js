const ring = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18z";
const PATHS = {
  alert: "M12 4l9.5 16h-19zM12 10v4.5M12 17.4v.1",
  bell: "M6 16.5V11a6 6 0 0 1 12 0v5.5l1.5 1.5h-15zM10 21h4",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${ring}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  dot: "M12 10a2 2 0 1 0 0 4a2 2 0 0 0 0-4z",
  down: "M6 9l6 6 6-6",
  key: "M8 11a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9zM11.3 12.3L20 3.5M16.5 7l3 3",
  left: "M15 6l-6 6 6 6",
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4A8.5 8.5 0 1 0 20 14.5z",
  note: "M6 3.5h12v17l-6-4-6 4z",
  pause: "M9 5v14M15 5v14",
  person: "M12 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8zM4.5 20.5a7.5 6 0 0 1 15 0",
  play: "M8 5l11 7-11 7z",
  right: "M9 6l6 6-6 6",
  shield: "M12 3l7.5 3v6c0 4.5-3 7.5-7.5 9c-4.5-1.5-7.5-4.5-7.5-9V6z",
  speech: "M4 5h16v11h-9l-4.5 4v-4H4z",
  stop: `${ring}M5.7 5.7l12.6 12.6`,
  theme: `${ring}M12 3v18M12 8h7.5M12 12h9M12 16h7.5`,
  wake: "M7 16a5 5 0 0 1 10 0M3 16h18M7 20h10M12 4v3M4.5 8l2 2M19.5 8l-2 2",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
