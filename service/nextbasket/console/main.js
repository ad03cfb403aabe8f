// Shows the view that the address names, and asks for the service's status while the page is visible.

import { asResult, get, key, Problem } from "./api.js";
import { showCustomer } from "./customer.js";
import { byId } from "./dom.js";
import { showModel } from "./model.js";
import { showNotices } from "./notices.js";
import { recordStatus } from "./service.js";

const POLL_MS = 2_000;
const VIEWS = new Map([
  ["customer", showCustomer],
  ["model", showModel],
  ["service", () => {}],
]);

let status; // or a Problem; undefined before the first answer

const locked = () => status?.status === 401;

/** A view is loaded again when this changes, so it recovers from an outage and follows a new model. */
const condition = () => [status?.status, !status?.store_problem, status?.model_version, status?.users > 0].join();

function route() {
  const [named, query] = location.hash.slice(1).split("?");
  const current = VIEWS.has(named) ? named : "customer";
  const usable = status && !(status instanceof Problem);
  for (const name of VIEWS.keys()) {
    byId(`${name}-view`).hidden = !usable || name !== current;
    document.querySelector(`nav a[href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  if (usable) VIEWS.get(current)(new URLSearchParams(query));
}

async function poll() {
  const answer = await get("status").catch(asResult);
  const before = status && condition();
  status = answer;
  showNotices(status);
  if (!(status instanceof Problem)) recordStatus(status);
  byId("key-form").hidden = !locked();
  byId("key-refused").hidden = !key.get();
  byId("forget-key").hidden = locked() || !key.get();
  if (locked()) byId("key").focus();
  if (condition() !== before) route();
}

byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  key.set(byId("key").value.trim());
  event.target.reset();
  poll();
};
byId("forget-key").onclick = () => {
  key.forget();
  location.reload();
};
addEventListener("hashchange", route);

for (;;) {
  if (!status || !(document.hidden || locked())) await poll();
  await new Promise((wake) => setTimeout(wake, POLL_MS));
}
