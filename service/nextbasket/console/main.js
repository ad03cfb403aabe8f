// Shows the view that the address names, and asks for the service's status while the page is visible.

import { asResult, get, key, Problem } from "./api.js";
import { showCustomer } from "./customer.js";
import { byId, ignoreSecondClicks } from "./dom.js";
import { showExperiments } from "./experiments.js";
import { showModel } from "./model.js";
import { showNotices } from "./notices.js";
import { recordStatus } from "./service.js";

const POLL_MS = 2_000;
const VIEWS = new Map([
  ["customer", showCustomer],
  ["experiments", showExperiments],
  ["model", showModel],
  ["service", () => {}],
]);

let status; // or a Problem; undefined before the first answer
let hadAccess = Boolean(key.get()); // a refused key is never kept, so this one was accepted before a reload

const locked = () => status?.status === 401;

/** A view is loaded again when this changes, so it recovers from an outage and follows a new model. */
const condition = () => [status?.status, status?.store_problem_kind, status?.model_version, status?.users > 0].join();

function route() {
  const [named, ...query] = location.hash.slice(1).split("?");
  const current = VIEWS.has(named) ? named : "customer";
  const usable = status && !(status instanceof Problem);
  for (const name of VIEWS.keys()) {
    byId(`${name}-view`).hidden = !usable || name !== current;
    document.querySelector(`nav a[href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  if (usable) VIEWS.get(current)(new URLSearchParams(query.join("?")));
}

async function poll() {
  const answer = await get("status").catch(asResult);
  const before = status && condition();
  status = answer;
  showNotices(status);
  if (!(status instanceof Problem)) {
    hadAccess = true;
    recordStatus(status);
  }
  byId("key-form").hidden = !locked();
  byId("key-refused").hidden = !key.get();
  byId("forget-key").hidden = locked() || !key.get();
  if (locked()) {
    key.forget();
    byId("key").focus();
  }
  if (condition() !== before) route();
  else if (!byId("model-view").hidden) await showModel();
}

/** A new page holds nothing of what the key had loaded. The address goes too, since it names a customer. */
function startOver() {
  key.forget();
  history.replaceState(null, "", location.pathname);
  location.reload();
}

byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  key.set(byId("key").value.trim());
  event.target.reset();
  poll();
};
byId("forget-key").onclick = startOver;
addEventListener("keyrefused", () => hadAccess && startOver());
addEventListener("hashchange", route);
ignoreSecondClicks();

for (;;) {
  if (!status || !(document.hidden || locked())) await poll();
  await new Promise((wake) => setTimeout(wake, POLL_MS));
}
