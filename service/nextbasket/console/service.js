// The service view: request rate, latency and live accuracy, with the webhooks' deliveries and the last upkeep.

import { showDeliveries } from "./deliveries.js";
import { byId, chosen, fill, html, svg } from "./dom.js";
import { definitions, empty, scoreBar, table } from "./parts.js";
import { apiRoutes, CHART_MS, latency, meanLatency, total, Traffic, WRONG_PATH } from "./traffic.js";
import { showUpkeep } from "./upkeep.js";
import { counted, joined, moment, percent, rounded, whole } from "./words.js";

const traffic = new Traffic();

export function recordStatus(answer) {
  traffic.record(answer);
  const { status, rates } = traffic;
  const stored = status.users === null ? [] : [counted(status.users, "customer"), counted(status.baskets, "basket")];
  const model = status.model_version ? `model ${status.model_version}` : "no model";
  byId("service-facts").textContent = joined([...stored, model, `running since ${moment(status.instance.started)}`]);
  byId("replica-note").hidden = !traffic.hasOtherReplicas;
  byId("replica-id").textContent = status.instance.id;

  fill(byId("service-figures"), figures(status, rates.at(-1)));
  fill(byId("rate-chart"), chart(rates, Date.parse(status.time)));
  fill(byId("accuracy"), accuracy(status));
  showRoutes();
  showDeliveries(status.webhooks);
  showUpkeep(status);
}

function figures(status, latest) {
  const share = (part, all) => (all ? percent(part / all) : "–");
  const routes = apiRoutes(status.recent.routes);
  const answering = routes.filter(({ route }) => route.endsWith("/recommendations"));
  const [median, tail] = [0.5, 0.99].map((quantile) => latency(answering, status.latency_bounds, quantile));
  const [failed, refused] = ["failed", "refused"].map((field) => whole(total(routes, field)));
  return definitions([
    [
      "Requests a second",
      latest ? rounded(latest.rate) : "–",
      `${failed} failed and ${refused} refused in the last minute`,
    ],
    ["Median latency", median, `p99 ${tail}, of the last minute's recommendations`],
    [
      "Lists of best sellers",
      share(status.fallbacks, status.answers),
      `of ${counted(status.answers, "list")} since the start`,
    ],
    [
      "Items new to the model",
      share(status.unknown_lines, status.stored_lines),
      `of ${counted(status.stored_lines, "posted line")} since the start`,
    ],
  ]);
}

function chart(rates, now) {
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

function accuracy({ accuracy: live, model_version }) {
  if (!live.baskets) return empty("Nothing scored with this model yet. Post a basket for a known customer.");
  const best = Math.max(live.default, live.frequency);
  const note = `${counted(live.baskets, "arriving basket")}, scored against what ${model_version} predicted just before.`;
  return [
    html("p", {}, "The model"),
    scoreBar(live.default, best, false),
    html("p", {}, "Their most bought"),
    scoreBar(live.frequency, best, true),
    html("p", { class: "note" }, note),
  ];
}

function showRoutes() {
  const { recent, routes, latency_bounds } = traffic.status;
  const called = apiRoutes(chosen("period") === "recent" ? recent.routes : routes).sort(
    (a, b) => b.requests - a.requests,
  );
  const rows = called.map((route) => [
    routeName(route),
    whole(route.requests),
    whole(route.refused),
    html("span", { class: route.failed > 0 && "bad" }, whole(route.failed)),
    meanLatency([route]),
    latency([route], latency_bounds, 0.5),
    latency([route], latency_bounds, 0.99),
  ]);
  const headings = ["Route", "Requests", "Refused (4xx)", "Failed (5xx)", "Mean", "Median", "p99"];
  fill(byId("routes"), rows.length ? table(headings, rows) : empty("No calls in this period."));
}

function routeName({ method, route }) {
  if (route === WRONG_PATH) return html("span", { class: "bad" }, "Paths that do not exist");
  const steps = route.split(/(?=\/)/).map((step) => [html("wbr"), step]);
  return html("code", {}, method === "other" ? "Wrong method" : method, " ", steps);
}

byId("period").onchange = showRoutes;
