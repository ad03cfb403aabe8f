// Small pieces that several views draw.

import { html } from "./dom.js";

/** The service's messages put commands between backticks. */
export const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? html("code", {}, part) : part));

export const empty = (text) => html("p", { class: "empty" }, withCode(text));

export const badge = (text, tone = "") => html("span", { class: `badge ${tone}` }, text);

/** One line, cut short where it does not fit. */
export const clipped = (text, tag = "span") => html(tag, { class: "clipped", title: text }, text);

export function bar(share, plain = false) {
  const filled = html("span");
  filled.style.width = `${100 * Math.max(share || 0, 0)}%`;
  return html("span", { class: plain ? "bar plain" : "bar" }, filled);
}

export const scoreBar = (score, best, plain) =>
  html("span", { class: "scored" }, bar(score / best, plain), score.toFixed(3));

/** The content of a `dl`, from [name, value, note] rows. A row without a value is left out. */
export const definitions = (rows) =>
  rows
    .filter(([, value]) => value != null)
    .map(([name, value, note]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, value, note && html("small", {}, note))),
    );

export function table(headings, rows) {
  const row = ([first, ...rest]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, first),
      rest.map((cell) => html("td", {}, cell)),
    );
  const head = html(
    "tr",
    {},
    headings.map((heading) => html("th", { scope: "col" }, heading)),
  );
  return html("table", {}, html("thead", {}, head), html("tbody", {}, rows.map(row)));
}
