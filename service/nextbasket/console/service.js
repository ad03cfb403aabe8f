// The service view: readiness, request rate, latency and live accuracy.

import { byId, fill, html, svg } from "./dom.js";
import { definitions, empty, scoreBar, table } from "./parts.js";
import { apiRoutes, duration, latency, rateBetween, total } from "./traffic.js";
import { counted, percent, rounded, whole } from "./words.js";

const CHART_MS = 120_000;

let previous;
let rates = []; // each {from, to, rate}, with times in milliseconds

export function recordStatus(status) {
  const now = Date.parse(status.time);
  const rate = previous ? rateBetween(previous, status) : null;
  if (rate !== null) rates.push({ from: Date.parse(previous.time), to: now, rate });
  rates = rates.filter(({ to }) => to > now - CHART_MS);
  previous = status;

  const stored = status.users === null ? [] : [counted(status.users, "customer"), counted(status.baskets, "basket")];
  const model = status.model_version ? `model ${status.model_version}` : "no model";
  byId("service-facts").textContent = [status.ready ? "Ready" : "Not ready", ...stored, model].join(" · ");

  const routes = apiRoutes(status).sort((a, b) => b.requests - a.requests);
  fill(byId("service-figures"), figures(status, routes, rate));
  fill(byId("rate-chart"), chart(now));
  fill(byId("accuracy"), accuracy(status.accuracy));
  fill(byId("routes"), routes.length ? routeTable(routes, status.latency_bounds) : empty("No calls yet."));
}

function figures(status, routes, rate) {
  const share = (part, all) => (all ? percent(part / all) : "–");
  const answering = routes.filter(({ route }) => route.endsWith("/recommendations"));
  const [median, tail] = [0.5, 0.99].map((quantile) => latency(answering, status.latency_bounds, quantile));
  const requests = `${whole(total(routes, "requests"))} in all, ${whole(total(routes, "failed"))} failed`;
  return definitions([
    ["Requests a second", rate === null ? "–" : rounded(rate), requests],
    ["Median latency", median, `p99 ${tail}, of recommendations`],
    ["Lists of best sellers", share(status.fallbacks, status.answers), `of ${counted(status.answers, "list")}`],
    [
      "Items new to the model",
      share(status.unknown_lines, status.stored_lines),
      `of ${counted(status.stored_lines, "posted line")}`,
    ],
  ]);
}

function chart(now) {
  const peak = Math.ceil(Math.max(1, ...rates.map(({ rate }) => rate)));
  const across = (milliseconds) => `${(100 * milliseconds) / CHART_MS}%`;
  const column = ({ from, to, rate }) =>
    svg("rect", {
      x: across(from - now + CHART_MS),
      width: across(0.85 * (to - from)),
      y: `${100 - (100 * rate) / peak}%`,
      height: `${(100 * rate) / peak}%`,
    });
  const ends = (...labels) =>
    html(
      "div",
      {},
      labels.map((label) => html("span", {}, label)),
    );
  return html(
    "div",
    { class: "chart" },
    ends(whole(peak), "0"),
    svg("svg", { role: "img", "aria-label": `At most ${peak} requests a second` }, rates.map(column)),
    ends("2 minutes ago", "now"),
  );
}

function accuracy(live) {
  if (!live.baskets) return empty("Nothing scored yet. Post a basket for a known customer.");
  const best = Math.max(live.default, live.frequency);
  return [
    html("p", {}, "The default strategy"),
    scoreBar(live.default, best, false),
    html("p", {}, "frequency"),
    scoreBar(live.frequency, best, true),
    html(
      "p",
      { class: "note" },
      `${counted(live.baskets, "arriving basket")}, scored against what was predicted just before.`,
    ),
  ];
}

const routeTable = (routes, bounds) =>
  table(
    ["Route", "Requests", "4xx", "5xx", "Mean", "Median", "p99"],
    routes.map((route) => [
      html(
        "code",
        {},
        `${route.method} `,
        route.route.split(/(?=\/)/).map((step) => [html("wbr"), step]),
      ),
      whole(route.requests),
      whole(route.refused),
      html("span", { class: route.failed > 0 && "bad" }, whole(route.failed)),
      duration(route.seconds / route.requests),
      latency([route], bounds, 0.5),
      latency([route], bounds, 0.99),
    ]),
  );
