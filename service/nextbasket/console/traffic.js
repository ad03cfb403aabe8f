// Rates and latencies, from the running counts of GET /v1/status.

import { rounded } from "./words.js";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Leaves out probes, scrapes, the console's files and its own polling. */
export const apiRoutes = (status) =>
  status.routes.filter(({ route }) => route.startsWith("/v1/") && route !== "/v1/status");

export const total = (routes, field) => sum(routes.map((route) => route[field]));

/** Null where the counts fell, as they do at a restart. */
export function rateBetween(earlier, later) {
  const requests = total(apiRoutes(later), "requests") - total(apiRoutes(earlier), "requests");
  const seconds = (Date.parse(later.time) - Date.parse(earlier.time)) / 1000;
  return requests >= 0 && seconds > 0 ? requests / seconds : null;
}

/** The histogram's bound that this share of the routes' requests stayed within. */
export function latency(routes, bounds, share) {
  let wanted = share * total(routes, "requests");
  if (!wanted) return "–";
  const bound = bounds.find((_, n) => (wanted -= sum(routes.map((route) => route.latency_counts[n]))) <= 0);
  return bound ? `≤ ${duration(bound)}` : `> ${duration(bounds.at(-1))}`;
}

export const duration = (seconds) => (seconds < 1 ? `${rounded(seconds * 1000)} ms` : `${rounded(seconds)} s`);
