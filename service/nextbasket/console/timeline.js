// A customer's purchases over time, a product a row, with the day on which each is due.

import { Problem } from "./api.js";
import { byId, chosen, fill, html, svg } from "./dom.js";
import { button, clipped, empty } from "./parts.js";
import { counted, day, DAY_MS, nameOf, relativeDay, timeOf } from "./words.js";

const FIRST_ROWS = 15;
const MOST_ROWS = 100; // the largest `k`, so that one call gives every due date
const RECENT_BASKETS = 24;
const AHEAD = 0.25; // the time shown after the visit, as a share of that before it
const SPOTS = 200; // across a row. Each gets one dot at most, so that a long history draws quickly
const TICKS = [0.08, 0.3, 0.52];

/** The predicted products that were bought before, then the rest, most bought of late first. */
export function timelineProducts(visit, predicted) {
  const ids = predicted.map((item) => item.item_id);
  const first = ids.flatMap((id) => visit.bought.filter((product) => product.item_id === id));
  const since = visit.earlier.at(-RECENT_BASKETS)?.time ?? 0;
  const lately = (product) => product.earlier.filter((time) => time >= since).length;
  const rest = visit.bought.filter((product) => !ids.includes(product.item_id)).sort((a, b) => lately(b) - lately(a));
  return [...first.map((product) => ({ ...product, predicted: true })), ...rest].slice(0, MOST_ROWS);
}

export function showTimeline(stored, visit, products, explained) {
  const dues = new Map(explained.map((item) => [item.item_id, item.explanation.due && timeOf(item.explanation.due)]));
  let expanded = false;
  const toggle = () => {
    expanded = !expanded;
    draw();
  };

  function draw() {
    if (stored instanceof Problem) {
      const readOnly = "This key is read-only. Enter a full key to see purchases.";
      return fill(byId("timeline"), empty(stored.status === 403 ? readOnly : stored.message));
    }
    if (!products.length) return fill(byId("timeline"), empty("No purchases to show."));
    const scale = scaleOf(visit);
    const rows = products.slice(0, expanded ? MOST_ROWS : FIRST_ROWS);
    const more = expanded ? "Show fewer" : `Show ${products.length} products`;
    fill(
      byId("timeline"),
      axis(scale, visit),
      html(
        "ol",
        {},
        rows.map((product) => row(product, dues.get(product.item_id), scale, visit)),
      ),
      html(
        "footer",
        { class: "note" },
        legend("bought", "Bought"),
        legend("due", "Due"),
        visit.outcome && legend("later", "Bought later"),
        products.length > FIRST_ROWS && button(more, toggle, { "data-key": "more" }),
      ),
    );
  }
  byId("span").onchange = draw;
  draw();
}

function scaleOf({ earlier, time }) {
  const baskets = chosen("span") === "recent" ? earlier.slice(-RECENT_BASKETS) : earlier;
  const start = Math.min(baskets[0].time, time - 14 * DAY_MS);
  const length = (time - start) * (1 + AHEAD);
  return {
    start,
    length,
    holds: (moment) => moment >= start && moment <= start + length,
    x: (moment) => `${(100 * (moment - start)) / length}%`,
    spot: (moment) => Math.round((SPOTS * (moment - start)) / length),
  };
}

const tickTimes = (scale) => TICKS.map((share) => scale.start + share * scale.length);

function axis(scale, visit) {
  const format = scale.length > 300 * DAY_MS ? { month: "short", year: "numeric" } : { month: "short", day: "numeric" };
  const label = (time, text, kind) => svg("text", { x: scale.x(time), y: "65%", class: kind }, text);
  const ticks = tickTimes(scale).map((time) => label(time, new Date(time).toLocaleDateString("en", format)));
  return html(
    "div",
    { class: "row axis", "aria-hidden": "true" },
    html("span"),
    svg("svg", {}, ticks, label(visit.time, visit.at ? "Visit" : "Now", "visit")),
  );
}

function row(product, due, scale, visit) {
  const rule = (time, kind) => svg("line", { x1: scale.x(time), x2: scale.x(time), y2: "100%", class: kind });
  const dots = (times, kind, word) =>
    times
      .filter(scale.holds)
      .filter((time, n, all) => !n || scale.spot(time) !== scale.spot(all[n - 1]))
      .map((time) =>
        svg("circle", { cx: scale.x(time), cy: "50%", r: 4.5, class: kind }, svg("title", {}, `${word} ${day(time)}`)),
      );
  return html(
    "li",
    { class: product.predicted ? "row predicted" : "row" },
    clipped(nameOf(product)),
    svg(
      "svg",
      {
        role: "img",
        "aria-label": `Bought ${counted(product.earlier.length, "time")}, last on ${day(product.earlier.at(-1))}`,
      },
      svg("rect", { x: scale.x(visit.time), width: `${(100 * AHEAD) / (1 + AHEAD)}%`, height: "100%" }),
      tickTimes(scale).map((time) => rule(time)),
      rule(visit.time, "visit"),
      dots(product.earlier, "bought", "Bought"),
      dots(product.later, "later", "Bought"),
      dots(due ? [due] : [], "due", "Due"),
    ),
    html("span", {}, due ? `due ${relativeDay(due, visit.time)}` : ""),
  );
}

const legend = (kind, text) =>
  html("span", {}, svg("svg", {}, svg("circle", { cx: 6, cy: 6, r: 4.5, class: kind })), text);
