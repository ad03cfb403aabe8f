// What is wrong with the service, and what to do about it.

import { Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";

const code = (text) => html("code", {}, text);

const notice = (tone, title, ...advice) =>
  html("div", { class: `notice ${tone}` }, html("strong", {}, title), advice);

function noticesOf(status) {
  if (status instanceof Problem) {
    if (status.status === 401) return [];
    const advice = ["Check that ", code("nextbasket serve"), " is running. This page keeps trying."];
    return [notice("severe", "No answer from the service", status.status ? status.message : advice)];
  }
  return [
    status.store_problem &&
      notice(
        "severe",
        "Redis is not available",
        ["Start it, or check the service's ", code("--redis-url"), ". This page recovers when Redis does."],
        html("small", {}, status.store_problem),
      ),
    status.model_problem &&
      notice("", "No model is active", "Train one into the folder that the service reads: ", code("nextbasket train orders.csv")),
    status.users === 0 &&
      notice("", "The store is empty", "Post a basket, or load your order history: ", code("nextbasket import orders.csv")),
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
