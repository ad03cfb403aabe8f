// Small pieces that several views draw.

import { html, svg } from "./dom.js";

/** The service's messages put commands between backticks. */
export const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? html("code", {}, part) : part));

export const empty = (text) => html("p", { class: "empty" }, withCode(text));

export const badge = (text, tone = "") => html("span", { class: `badge ${tone}` }, text);

/** One line, cut short where it does not fit. A phone has no tooltips, so there it wraps. */
export const clipped = (text, tag = "span") => html(tag, { class: "clipped", title: text }, text);

export function bar(share, plain = false) {
  const filled = html("span");
  filled.style.width = `${100 * Math.max(share || 0, 0)}%`;
  return html("span", { class: plain ? "bar plain" : "bar" }, filled);
}

export const scoreBar = (score, best, plain) =>
  html("span", { class: "scored" }, bar(score / best, plain), score.toFixed(3));

export const button = (text, onclick, attributes = {}) =>
  html("button", { class: "quiet", onclick, ...attributes }, text);

/**
 * Draws a gain or loss with its interval, on an axis from -`reach` to `reach` with zero in the middle. An end that is
 * null or beyond the axis becomes an arrow.
 */
export function interval({ estimate, low, high }, reach, tone = "") {
  const x = (value) => `${50 + (50 * Math.max(-reach, Math.min(value ?? reach, reach))) / reach}%`;
  const arrow = (value, sign) => svg("text", { x: x(value), y: "50%" }, sign);
  return svg(
    "svg",
    { class: `interval ${tone}`, "aria-hidden": "true" },
    svg("line", { class: "zero", x1: "50%", x2: "50%", y2: "100%" }),
    svg("line", { class: "range", x1: x(low), x2: x(high), y1: "50%", y2: "50%" }),
    low < -reach && arrow(low, "◂"),
    (high === null || high > reach) && arrow(high, "▸"),
    estimate !== null && svg("circle", { cx: x(estimate), cy: "50%", r: 5 }),
  );
}

/** The `reach` on which all these intervals can be drawn: a multiple of 5%, and at most 100%. */
export function reachOf(intervals) {
  const furthest = Math.max(0, ...intervals.flatMap(({ low, high }) => [Math.abs(low), Math.abs(high ?? 1)]));
  return Math.min(Math.floor(20 * furthest + 1) / 20, 1);
}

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
      rest.map((cell, n) => html("td", { "data-heading": headings[n + 1] }, cell)),
    );
  const head = html(
    "tr",
    {},
    headings.map((heading) => html("th", { scope: "col" }, heading)),
  );
  return html("table", {}, html("thead", {}, head), html("tbody", {}, rows.map(row)));
}
