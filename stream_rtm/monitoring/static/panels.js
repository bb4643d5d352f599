// Each panel, drawn from what the API gave.

import { timeline } from "./charts.js";
import { $, DATE, YEAR, count, counted, fillTable, html, locale, percent, span, timeOfDay, when, written } from "./parts.js";

const segmentName = ({ source, target }) => `${source} → ${target}`;
const driftText = (drift) =>
  `${segmentName(drift)}: ${percent(drift.overdue_share)} of its cases had waited longer than forecasts allowed for, against ${percent(drift.usual_share)} usually.`;
const isOverdue = ({ deadline }, moment) => deadline != null && new Date(deadline) < new Date(moment);
const tile = (name, figure, note, kind = "") =>
  html("div", { class: "tile" }, html("span", {}, name), html("b", { class: kind }, figure), html("span", {}, note));

export function showStatus(status) {
  const [model, baseline] = ["model", "baseline"].map((name) => status.scores.find((s) => s.form === "censored" && s.predictor === name));
  document.title = `${status.process} · stream-rtm`;
  $("#name").textContent = status.process;
  $("#clock").textContent = `${written(status.as_of, { weekday: "short", ...DATE, ...YEAR, ...timeOfDay() })} ${status.timezone}`;
  $("#tiles").replaceChildren(
    tile("Open cases", count(status.open_cases), `${counted(status.events, "event")} streamed`),
    status.deadline || status.at_risk
      ? tile("At risk", count(status.at_risk), `${percent(status.risk_threshold)} or more likely to be late`, status.at_risk ? "late" : "")
      : tile("At risk", "–", "Train with --deadline to see risks"),
    tile("Forecast error so far", span(model?.error_s), `Median baseline: ${span(baseline?.error_s)}`),
    tile("Within the 90% interval", model ? percent(model.coverage) : "–", `Model ${status.model}`),
  );
  $("#drifts").replaceChildren(
    ...status.drifts.map((drift) => html("p", { class: "banner" }, html("b", {}, `Drift since ${when(drift.since)}. `), driftText(drift))),
  );
}

function riskMeter(risk, threshold) {
  if (risk == null) return "–";
  const bar = html("i");
  bar.style.width = percent(risk);
  return html("span", { class: risk >= threshold ? "late" : "" }, html("span", { class: "meter" }, bar), percent(risk));
}

export function showCases({ cases, total, offset }, status, chosen, choose) {
  $("#cases-title").textContent = $("#sort").value === "risk" && cases[0]?.risk != null ? "Cases by risk" : "Open cases";
  fillTable("#cases", ["Case", "Latest activity", "Silent for", "Due", "Deadline", "Risk"], cases.map((row) => ({
    cells: [
      row.case, row.activity ?? "(other)", span(Math.max(locale.now - new Date(row.last_event), 0) / 1000),
      when(row.due), html("span", { class: isOverdue(row, locale.now) ? "overdue" : "" }, when(row.deadline)),
      riskMeter(row.risk, status.risk_threshold),
    ],
    chosen: row.case === chosen,
    choose: () => choose(row.case),
  })));
  $("#range").textContent = total ? `${count(offset + 1)}–${count(offset + cases.length)} of ${count(total)}` : "No open case matches.";
  $("#earlier").disabled = !offset;
  $("#later").disabled = offset + cases.length >= total;
}

function part({ kind, days }) {
  if (days == null || kind === "ending") return "";
  return `${kind === "usual" ? "" : days < 0 ? "−" : "+"}${span(Math.abs(days) * 86400)}`;
}

export function showCase(explained, id, status) {
  const panel = $("#case");
  if (!explained) {
    panel.replaceChildren(html("h2", {}, id ?? "Case"), html("p", { class: "note" }, id ? "No such case is remembered." : "Choose a case."));
    return;
  }
  const { forecast, history, reasons, attributes } = explained;
  const row = (left, right) => html("li", {}, html("b", {}, left), html("span", {}, right));
  const details = html("details", {}, html("summary", {}, `${counted(forecast.seq, "event")}, and attributes`), html("ul", {},
    history.map((step) => row(written(step.timestamp, { ...DATE, ...YEAR, ...timeOfDay() }), step.activity)),
    Object.entries(attributes).map(([name, value]) => row(name, String(value)))));
  details.open = panel.querySelector("details")?.open ?? false;
  const risk = isOverdue(forecast, locale.now) ? "past its deadline" : forecast.risk != null && `${percent(forecast.risk)} risk`;
  const tag = forecast.status === "open" ? risk : forecast.status.replace("_", " ");
  panel.replaceChildren(
    html("h2", {}, forecast.case, tag && html("span", { class: forecast.risk >= status.risk_threshold ? "tag late" : "tag" }, tag)),
    html("p", { class: "note" }, forecast.status === "done"
      ? `Finished ${when(forecast.last_event)}.`
      : `Due in ${span(forecast.remaining_s)}; nine times in ten, between ${span(forecast.lower_s)} and ${span(forecast.upper_s)}.`),
    timeline(explained, panel.clientWidth - 32),
    html("ul", { id: "reasons" }, reasons.map((reason) => row(part(reason), reason.text))),
    details,
  );
}

export function showSegments(segments, chosen, choose) {
  fillTable("#segments", ["Segment", "Queue", "Mean wait", "Last batch", "Next batch"], segments.slice(0, 100).map((segment) => ({
    cells: [
      segment.is_drifting ? [segmentName(segment), html("span", { class: "tag late" }, "drift")] : segmentName(segment),
      count(segment.queue), span(segment.mean_wait_s),
      segment.last_batch_at ? `${when(segment.last_batch_at)} (${count(segment.batch_size)})` : "–", when(segment.next_batch_at),
    ],
    chosen: segment.source === chosen?.source && segment.target === chosen?.target,
    choose: () => choose(segment),
  })));
}

export function showAlerts(alerts) {
  const text = (alert) => alert.kind === "drift"
    ? [html("b", { class: "late" }, "Drift in "), driftText(alert)]
    : [html("b", {}, alert.case), ` is ${isOverdue(alert, alert.at) ? "still open after" : `${percent(alert.risk)} likely to miss`} ${when(alert.deadline)}.`];
  const items = alerts.slice(0, 50).map((alert) => html("li", {}, html("time", {}, when(alert.at)), html("span", {}, text(alert))));
  $("#alerts ul").replaceChildren(...(items.length ? items : [html("li", { class: "note" }, "None so far.")]));
}
