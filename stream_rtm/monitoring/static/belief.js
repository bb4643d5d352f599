// What the belief network says of the chosen case. An answer takes the server some work, so one is asked for
// only when the case, its events or the question have changed, or the last has grown old.

import { $, counted, html } from "./parts.js";

const SHOWN = 5;
const STALE_MS = 10000;
const REST = 5; // times as long as the last answer took
const LISTS = { next: "Next", eventually: "Still to come", ending: "Last activity" };
let [subject, question, asked, askedAt, restUntil, timer] = [null, {}, "", 0, 0, 0];

const chance = (part) => (part > 0 && part < 0.001 ? "<0.1%" : `${(part * 100).toFixed(1)}%`);

function list(heading, chances) {
  const likely = chances.filter(({ probability }) => probability >= 0.001).slice(0, SHOWN);
  const items = likely.map(({ activity, probability }) =>
    html("li", {}, html("b", {}, chance(probability)), html("span", {}, activity ?? "No further event")));
  return html("div", {}, html("span", { class: "note" }, heading), html("ul", {}, items));
}

function show(answer) {
  $("#belief h2").textContent = `What will happen to ${answer.case}`;
  $("#chances").replaceChildren(...Object.entries(LISTS).map(([name, heading]) => list(heading, answer[name])));
  $("#support").textContent = [`From ${counted(answer.support, "earlier case")} like it (${answer.matched.join("; ") || "nothing matches"}).`, ...answer.notes].join(" ");
  $("#answer").textContent = answer.probability == null ? "" : chance(answer.probability);
  const names = answer.next.map(({ activity }) => activity).filter(Boolean).sort();
  if (names.length !== $("#events").options.length) $("#events").replaceChildren(...names.map((value) => html("option", { value })));
}

async function ask() {
  const { get, process, id, seq } = subject;
  const key = JSON.stringify([process, id, seq, question]);
  if (key === asked && Date.now() < askedAt + STALE_MS) return;
  [asked, askedAt, restUntil] = [key, Date.now(), Date.now() + STALE_MS];
  try {
    const answer = await get("belief", { process, case: id, ...question });
    if (answer && key === asked) show(answer);
  } catch (error) {
    if (key === asked) $("#answer").textContent = error.message;
  }
  if (key !== asked) return;
  restUntil = Date.now() + REST * (Date.now() - askedAt);
  later();
}

function later() {
  clearTimeout(timer);
  if (subject) timer = setTimeout(() => subject && ask(), Math.max(restUntil - Date.now(), 0));
}

export function followCase(explained, process, get) {
  subject = explained ? { get, process, id: explained.forecast.case, seq: explained.forecast.seq } : null;
  $("#belief").hidden = !subject;
  later();
}

$("#ask").onsubmit = (event) => {
  event.preventDefault();
  question = { [$("#ask select").value]: $("#ask input").value.trim() };
  ask();
};
