// The three charts, as SVG at the width of their place in the page.

import { DATE, HOUR, SECOND, YEAR, html, locale, span, svg, unitFor, when, written } from "./parts.js";

const DAY_MS = 86400000;
const ms = (moment) => +new Date(moment);
const line = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
const label = (text, x, y, anchor = "middle", kind = "") => svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
const chart = (name, width, height, ...parts) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name }, ...parts);
const nothing = (text) => html("p", { class: "note" }, text);

function timeAxis(moments, left, right, y) {
  const first = Math.min(...moments);
  const length = Math.max(Math.max(...moments) - first, 1000);
  const x = (moment) => left + ((ms(moment) - first) / length) * (right - left);
  const withinDays = length > 600000 ? { weekday: "short", ...HOUR } : SECOND;
  const style = length > 300 * DAY_MS ? { month: "short", ...YEAR } : length > 4 * DAY_MS ? DATE : withinDays;
  const ticks = [0, 1, 2, 3, 4].map((tick) => {
    const moment = first + (tick * length) / 4;
    return label(written(moment, style), x(moment), y + 15, ["start", "middle", "middle", "middle", "end"][tick]);
  });
  return [x, [line("grid", left, y, right, y), ...ticks]];
}

export function timeline({ forecast, history, as_of }, width) {
  const now = Math.max(ms(as_of), ms(forecast.last_event));
  const [lower, upper] = [forecast.lower_s, forecast.upper_s].map((seconds) => now + seconds * 1000);
  const moments = [ms(forecast.started), upper, ...(forecast.deadline ? [ms(forecast.deadline)] : [])];
  const [x, axis] = timeAxis(moments, 6, width - 6, 78);
  const mark = (text, moment, y, kind) => {
    const place = x(moment);
    return label(text, place, y, place < 60 ? "start" : place > width - 60 ? "end" : "middle", kind);
  };
  const ahead = [
    line("silence", x(forecast.last_event), 44, x(now), 44),
    svg("rect", { class: "band", x: x(lower), y: 34, width: Math.max(x(upper) - x(lower), 3), height: 20, rx: 5 },
      svg("title", {}, `90% interval: ${when(lower)} to ${when(upper)}`)),
    svg("circle", { class: "due", cx: x(forecast.due), cy: 44, r: 6 }),
    mark(`due ${when(forecast.due)}`, forecast.due, 70, "due"),
  ];
  return chart(
    "The case's events and its forecast", width, 98, axis,
    line("now", x(now), 28, x(now), 58), mark("now", now, 25),
    forecast.deadline && [line("deadline", x(forecast.deadline), 14, x(forecast.deadline), 58), mark("deadline", forecast.deadline, 10, "deadline")],
    line("past", x(forecast.started), 44, x(forecast.last_event), 44),
    forecast.status !== "done" && ahead,
    history.map(({ activity, timestamp }) =>
      svg("circle", { class: "event", cx: x(timestamp), cy: 44, r: 4 }, svg("title", {}, `${activity}, ${when(timestamp)}`))),
  );
}

export function spectrum(passages, { source, target }, width) {
  if (!passages.length) return nothing("No case has passed through this segment lately.");
  const [top, bottom] = [18, 176];
  const passed = passages.filter(({ left }) => left);
  // A few very long waits must not squeeze the rest into a corner, so their lines come in from the side.
  const entries = (passed.length ? passed : passages).map(({ entered }) => ms(entered)).sort((a, b) => a - b);
  const first = entries[Math.floor(entries.length / 20)];
  const [x, axis] = timeAxis([first, Math.max(locale.now, ...passed.map(({ left }) => ms(left)))], 0, width, bottom);
  const lines = svg("svg", { width, height: bottom, class: "clipped" }, passages.map(({ entered, left }) =>
    left ? line("passage", x(entered), top, x(left), bottom) : line("waiting", Math.min(x(entered), width), top, width, (top + bottom) / 2)));
  return chart("Performance spectrum", width, 212, line("grid", 0, top, width, top), axis, lines,
    label(source, 0, 11, "start", "due"), label(target, 0, 208, "start", "due"));
}

export function errorCurves(points, form, drifts, width) {
  const curve = (predictor) =>
    points.flatMap(({ at, scores }) => scores.filter((s) => s.form === form && s.predictor === predictor).map((s) => [ms(at), s.error_s]));
  const curves = { baseline: curve("baseline"), model: curve("model") };
  if (curves.model.length < 2) return nothing("The curve starts once forecasts have had time to turn out.");
  const most = Math.max(...Object.values(curves).flat().map(([, error]) => error)) || 1;
  const unit = unitFor(most)[1];
  const power = 10 ** Math.floor(Math.log10(most / unit / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * power * unit).find((size) => 4 * size >= most);
  const levels = Array.from({ length: Math.ceil(most / step) + 1 }, (_, level) => level * step);
  const y = (error) => 166 - (error / levels.at(-1)) * 150;
  const [x, axis] = timeAxis(curves.model.map(([at]) => at), 58, width, 166);
  return chart(
    "Mean absolute error over time", width, 186, axis,
    levels.flatMap((level) => [line("grid", 58, y(level), width, y(level)), label(level ? span(level) : "0", 52, y(level) + 4, "end")]),
    drifts.filter(({ since }) => x(since) >= 58 && x(since) <= width)
      .flatMap(({ since }) => [line("drift", x(since), 12, x(since), 166), label("drift", x(since), 9)]),
    Object.entries(curves).map(([name, pairs]) =>
      svg("polyline", { class: name, points: pairs.map(([at, error]) => `${x(at)},${y(error)}`).join(" ") })),
  );
}
