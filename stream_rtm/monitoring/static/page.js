// Follows the event feed, and redraws from the API when there is news or the reader chooses something.

import { followCase } from "./belief.js";
import { errorCurves, spectrum } from "./charts.js";
import { showAlerts, showCase, showCases, showSegments, showStatus } from "./panels.js";
import { $, html, locale } from "./parts.js";

const PAGE = 10;
const REDRAW_MS = 700;
const chosen = { offset: 0, case: null, segment: null, isPaused: false };
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
let [hasNews, drawings] = [true, 0];

async function request(path, query = {}) {
  const token = sessionStorage.getItem("token");
  const given = Object.entries(query).filter(([, value]) => value !== "");
  const response = await fetch(`api/${path}?${new URLSearchParams(given)}`, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
  $("#login").hidden = response.status !== 401;
  if (!response.ok && response.status !== 404) throw new Error(response.status === 401 ? "" : (await response.json()).error);
  return response;
}

async function get(path, query) {
  const response = await request(path, query);
  return response.ok ? response.json() : null;
}

function offer(select, names, kept) {
  const offered = [...select.options].slice(kept).map((option) => option.value);
  select.append(...[...new Set(names)].filter((name) => !offered.includes(name)).sort().map((name) => html("option", { value: name }, name)));
}

const listing = () => ({ process: $("#process").value, sort: $("#sort").value, activity: $("#activity").value });

// A few sittings a day can pass for small batches, so the largest batch is the one worth showing.
function mostTelling(segments) {
  const batched = segments.filter((one) => one.next_batch_at).sort((a, b) => b.batch_size - a.batch_size);
  return segments.find((one) => one.is_drifting) ?? batched[0] ?? segments[0];
}

// Where no step takes as much as ten minutes, times of day need their seconds.
function isQuick(segments) {
  const longest = Math.max(...segments.map((segment) => segment.mean_wait_s ?? 0));
  return longest > 0 && longest < 600;
}

async function draw() {
  const drawing = ++drawings;
  const statuses = await get("status");
  if (!statuses.length) throw new Error("No process runs here yet: it is starting, or standing by for another worker.");
  offer($("#process"), statuses.map((status) => status.process), 0);
  const status = statuses.find(({ process }) => process === $("#process").value) ?? statuses[0];
  const process = ($("#process").value = status.process);
  const [cases, segments, points, alerts] = await Promise.all([
    get("cases", { ...listing(), offset: chosen.offset, limit: PAGE }),
    ...["segments", "errors", "alerts"].map((path) => get(path, { process })),
  ]);
  if (chosen.offset && chosen.offset >= cases.total) return choose({ offset: 0 });
  const id = chosen.case ?? cases.cases[0]?.case;
  const segment = chosen.segment ?? mostTelling(segments);
  const [explained, passages] = await Promise.all([
    id && get(`cases/${encodeURIComponent(id)}`, { process }),
    segment && get("spectrum", { process, source: segment.source, target: segment.target }),
  ]);
  if (drawing !== drawings) return;

  Object.assign(locale, { zone: status.timezone, now: +new Date(status.as_of), isQuick: isQuick(segments) });
  $("main").hidden = false;
  $("#process").hidden = statuses.length < 2;
  offer($("#activity"), segments.map(({ source }) => source), 1);
  showStatus(status);
  showCases(cases, status, id, (picked) => choose({ case: picked }));
  showCase(explained, id, status);
  followCase(explained, process, get);
  showSegments(segments, segment, (picked) => choose({ segment: picked }));
  showAlerts(alerts);
  const [left, right] = [$("#errors .chart"), $("#spectrum .chart")];
  const drifts = [...status.drifts, ...alerts.filter(({ kind }) => kind === "drift")];
  left.replaceChildren(errorCurves(points, $("#form").value, drifts, left.clientWidth));
  right.replaceChildren(spectrum(passages ?? [], segment ?? {}, right.clientWidth));
}

async function choose(choices = {}) {
  Object.assign(chosen, choices);
  const problem = await draw().then(() => "", (error) => (error instanceof TypeError ? "The server does not answer." : error.message));
  $("#notice").textContent = problem;
  $("#notice").hidden = !problem;
}

// EventSource cannot send a token, so the feed is read with fetch. Whatever arrives is news.
async function listen() {
  for (;;) {
    try {
      const reader = (await request("events")).body.getReader();
      $("#link").textContent = $("#link").className = "live";
      while (!(await reader.read()).done) hasNews = true;
    } catch {
      hasNews = true;
    }
    $("#link").textContent = "reconnecting";
    $("#link").className = "";
    await sleep(2000);
  }
}

async function download() {
  const file = await (await request("cases", { ...listing(), format: "csv" })).blob();
  const link = html("a", { href: URL.createObjectURL(file), download: "cases.csv" });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

const onSubmit = (form, act) => ($(form).onsubmit = (event) => (event.preventDefault(), act()));
onSubmit("#login", () => (sessionStorage.setItem("token", $("#token").value), choose()));
onSubmit("#find", () => choose({ case: $("#case-id").value || null }));
$("#sort").onchange = $("#activity").onchange = () => choose({ offset: 0, case: null });
$("#process").onchange = () => (($("#activity").length = 1), choose({ offset: 0, case: null, segment: null }));
$("#form").onchange = () => choose();
$("#earlier").onclick = () => choose({ offset: Math.max(chosen.offset - PAGE, 0) });
$("#later").onclick = () => choose({ offset: chosen.offset + PAGE });
$("#csv").onclick = download;
$("#pause").onclick = () => ($("#pause").textContent = (chosen.isPaused = !chosen.isPaused) ? "Resume" : "Pause");
window.onresize = () => (hasNews = true);

listen();
for (;;) {
  if (hasNews && !chosen.isPaused && !document.hidden) {
    hasNews = false;
    await choose();
  }
  await sleep(REDRAW_MS);
}
