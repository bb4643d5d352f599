// Elements and wording. Whatever comes from the data enters the page as a text node, never as markup.

const DAY_S = 86400;
export const locale = { zone: "UTC", now: 0, isQuick: false };
export const $ = (selector) => document.querySelector(selector);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const count = (number) => Math.round(number).toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (part) => `${Math.round(part * 100)}%`;

export function unitFor(seconds) {
  return [["days", DAY_S], ["h", 3600], ["min", 60]].find(([, size]) => seconds >= size) ?? ["s", 1];
}

export function span(seconds) {
  if (seconds == null) return "–";
  const [name, size] = unitFor(seconds);
  if (seconds >= 0.0005 && seconds < 0.1) return `${+seconds.toFixed(3)} s`;
  return `${seconds < 10 * size ? (seconds / size).toFixed(1) : count(seconds / size)} ${name}`;
}

const formats = new Map();

export function written(moment, parts) {
  const key = JSON.stringify([parts, locale.zone]);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: locale.zone }));
  return formats.get(key).format(new Date(moment)).replaceAll(",", "");
}

export const DATE = { day: "numeric", month: "short" };
export const YEAR = { year: "numeric" };
export const HOUR = { hour: "2-digit", minute: "2-digit" };
export const SECOND = { ...HOUR, second: "2-digit" };
export const timeOfDay = () => (locale.isQuick ? SECOND : HOUR);

// The nearer a moment is to the stream's clock, the more exactly it is given.
export function when(moment) {
  if (moment == null) return "–";
  const days = Math.abs(new Date(moment) - locale.now) / 1000 / DAY_S;
  const isOtherYear = written(moment, YEAR) !== written(locale.now, YEAR);
  if (days > (isOtherYear ? 30 : 150)) return written(moment, { ...DATE, ...YEAR });
  return written(moment, { weekday: "short", ...DATE, ...(days < 2 ? timeOfDay() : {}) });
}

// Rows act on pointer-down, since a refresh may replace one before the button comes up.
export function fillTable(section, headings, rows) {
  $(`${section} thead`).replaceChildren(html("tr", {}, headings.map((heading) => html("th", {}, heading))));
  const body = $(`${section} tbody`);
  const focused = [...body.children].indexOf(document.activeElement);
  body.replaceChildren(
    ...rows.map(({ cells, chosen, choose }) =>
      html(
        "tr",
        { class: chosen ? "chosen" : "", tabindex: 0, onpointerdown: choose, onkeydown: (e) => e.key === "Enter" && choose() },
        cells.map((cell) => html("td", typeof cell === "string" ? { title: cell } : {}, cell)),
      ),
    ),
  );
  body.children[focused]?.focus({ preventScroll: true });
}
