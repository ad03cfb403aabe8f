// Rates and latencies, from the running counts of GET /v1/status.

import { rounded } from "./words.js";

export const WRONG_PATH = "other";
const POLLED = ["/v1/status", "/v1/model"];
export const CHART_MS = 120_000;
const SILENT_MS = 20_000; // after which a replica is taken to have stopped

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Leaves out probes, scrapes, the console's files and its own polling. */
export const apiRoutes = (routes) =>
  routes.filter(({ route }) => route === WRONG_PATH || (route.startsWith("/v1/") && !POLLED.includes(route)));

export const total = (routes, field) => sum(routes.map((route) => route[field]));

/**
 * Follows one replica. Behind a load balancer the answers come from several, each with counts of its own, and a
 * difference between two of them means nothing.
 */
export class Traffic {
  status; // the latest of the replica that is followed
  rates = []; // each {from, to, rate}, with times in milliseconds
  #otherHeardAt = -Infinity;

  record(status) {
    const now = Date.parse(status.time);
    const before = this.status ? Date.parse(this.status.time) : -Infinity;
    if (status.instance.id === this.status?.instance.id) {
      if (now <= before) return; // two polls crossed
      const requests = total(apiRoutes(status.routes), "requests") - total(apiRoutes(this.status.routes), "requests");
      this.rates = [...this.rates, { from: before, to: now, rate: (1000 * requests) / (now - before) }];
      this.rates = this.rates.filter(({ to }) => to > now - CHART_MS);
    } else if (Date.parse(status.instance.started) > before || now - before > SILENT_MS) {
      this.rates = [];
    } else {
      this.#otherHeardAt = now;
      return;
    }
    this.status = status;
  }

  get hasOtherReplicas() {
    return Date.parse(this.status.time) - this.#otherHeardAt < SILENT_MS;
  }
}

/** The histogram's bound that this share of the successful requests stayed within. Failures are quick, and would flatter. */
export function latency(routes, bounds, share) {
  let wanted = share * successes(routes);
  if (!wanted) return "–";
  const bound = bounds.find((_, n) => (wanted -= sum(routes.map((route) => route.success_latency_counts[n]))) <= 0);
  return bound ? `≤ ${duration(bound)}` : `> ${duration(bounds.at(-1))}`;
}

export const meanLatency = (routes) =>
  successes(routes) ? duration(total(routes, "success_seconds") / successes(routes)) : "–";

const successes = (routes) => sum(routes.flatMap((route) => route.success_latency_counts));

const duration = (seconds) => (seconds < 1 ? `${rounded(seconds * 1000)} ms` : `${rounded(seconds)} s`);
