// What is wrong with the service, and what to do about it.

import { Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { withCode } from "./parts.js";

const NOTICES = {
  silent: ["severe", "No answer from the service", "Check that `nextbasket serve` is running. This page keeps trying."],
  refused: ["severe", "The service gives no status", "This page keeps trying."],
  redis: ["severe", "Redis is not available", "Start it, or check `--redis-url`. This page recovers when Redis does."],
  model: ["", "No model is active", "Train one into the folder that the service reads: `nextbasket train orders.csv`"],
  empty: ["", "The store is empty", "Post a basket, or load your order history: `nextbasket import orders.csv`"],
};

function notice([tone, title, advice], cause) {
  const content = [html("strong", {}, title), withCode(advice), cause && html("small", {}, withCode(cause))];
  return html("div", { class: `notice ${tone}` }, content);
}

function noticesOf(status) {
  if (status instanceof Problem) {
    if (status.status === 401) return [];
    return [status.status ? notice(NOTICES.refused, status.message) : notice(NOTICES.silent)];
  }
  return [
    status.store_problem && notice(NOTICES.redis, status.store_problem),
    status.model_problem && notice(NOTICES.model),
    status.users === 0 && notice(NOTICES.empty),
  ].filter(Boolean);
}

export function showNotices(status) {
  const notices = noticesOf(status);
  // A screen reader would read an unchanged alert again.
  if (notices.map((each) => each.textContent).join("") !== byId("notices").textContent) fill(byId("notices"), notices);
  Object.assign(byId("readiness"), {
    hidden: status.status === 401,
    className: `badge ${status.ready ? "good" : "bad"}`,
    textContent: status.ready ? "Ready" : "Not ready",
  });
}
