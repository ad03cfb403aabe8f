// The customer view: who, when and what is in the cart, and the questions that follow from those.

import { asResult, callUser, Problem, recommend } from "./api.js";
import { showBasket } from "./basket.js";
import { Cart } from "./cart.js";
import { byId, chosen, fill } from "./dom.js";
import { showForecast } from "./forecast.js";
import { addressOf, chosenDay, loadSamples, showChoice, trimmed } from "./lookup.js";
import { showOutcome } from "./outcome.js";
import { empty } from "./parts.js";
import { showRecent } from "./recent.js";
import { COMPARED, showStrategies } from "./strategies.js";
import { showTimeline, timelineProducts } from "./timeline.js";
import { visitOf } from "./visit.js";
import { counted, joined, relativeDay } from "./words.js";

const NO_HISTORY = { baskets: [] };

const cart = new Cart({ onChange: predict, onPost: backToNow, onCancel: load });

let userId; // empty for an anonymous visitor
let record = NO_HISTORY; // or a promise of the customer's history, or of a Problem
let newest; // stands for the latest question, so that a slow answer to an older one is dropped

export async function showCustomer(parameters) {
  const address = location.hash;
  if (parameters.has("id")) switchTo(parameters.get("id"));
  const sample = await loadSamples();
  if (address !== location.hash) return;
  if (!parameters.has("id")) switchTo(userId || sample);
  showChoice({ userId, day: parameters.has("id") ? (parameters.get("day") ?? "") : chosenDay() });
  if (userId) keepAddress();
  load();
}

/** Nothing of the previous customer stays on the screen while this one loads. */
function switchTo(id) {
  if (id === userId) return;
  [userId, newest, record] = [id, null, new Promise(() => {})];
  cart.belongTo(id);
  byId("customer-title").textContent = titleOf(id);
  byId("customer-facts").textContent = "Loading…";
  for (const part of ["basket", "timeline"]) fill(byId(part), empty("Loading…"));
  byId("span").onchange = null;
  fill(byId("strategies"));
  byId("strategies-card").hidden = true;
  showOutcome();
  showRecent([]);
  showForecast();
}

/** Quotation marks show the spaces of an id that really has them. */
const titleOf = (id) => (!id ? "Anonymous visitor" : id === trimmed(id) ? `Customer ${id}` : `Customer “${id}”`);

const keepAddress = () => history.replaceState(null, "", addressOf({ userId, day: chosenDay() }));

function load() {
  record = userId ? callUser("GET", userId).catch(asResult) : NO_HISTORY;
  predict();
}

function backToNow() {
  byId("day").value = "";
  if (!byId("customer-view").hidden) keepAddress();
  load();
}

async function predict() {
  const question = (newest = {});
  const [asked, stored] = [userId, await record];
  if (question !== newest) return;
  const baskets = stored.baskets ?? [];
  // Spaces around an id are a slip of copying, unless a customer has just that id.
  if (!baskets.length && asked !== trimmed(asked)) {
    return location.replace(addressOf({ userId: trimmed(asked), day: chosenDay() }));
  }
  const visit = visitOf(baskets, chosenDay());
  const ask = (query) => recommend(asked, { at: visit.at, ...query }).catch(asResult);
  const shown = { cart: cart.itemIds(), mode: chosen("mode") };

  const [answer, forecast] = await Promise.all([ask({ ...shown, explain: true }), forecastOf(asked, visit)]);
  const products = timelineProducts(visit, answer.items ?? []);
  const allow = products.map((product) => product.item_id);
  const timing = allow.length ? await ask({ allow, k: allow.length, strategy: "frequency", explain: true }) : {};
  if (question !== newest) return;

  byId("customer-facts").textContent = stored instanceof Problem ? "" : factsOf(visit);
  showForecast(forecast);
  showBasket(answer, visit, (item) => cart.add(item));
  showTimeline(stored, visit, products, timing.items ?? []);
  showOutcome(visit.outcome, answer.items ?? []);
  showRecent(visit.baskets, (basketId) => cart.cancel(asked, basketId));
  cart.allowPost(Boolean(asked) && stored.baskets?.length === 0);

  // One at a time, so that the console never queues up in front of a shop's own requests.
  const compared = [];
  byId("strategies").ariaBusy = "true";
  for (const strategy of COMPARED) {
    compared.push(answer instanceof Problem ? answer : await ask({ ...shown, strategy }));
    if (question !== newest) return;
  }
  showStrategies(answer, compared, visit);
  byId("strategies").ariaBusy = null;
}

async function forecastOf(id, { at }) {
  const query = new URLSearchParams({ within_days: byId("horizon").value, ...(at && { at }) });
  return id ? callUser("GET", id, `/forecast?${query}`).catch(asResult) : undefined;
}

function factsOf({ earlier, bought, time, at }) {
  if (!userId) return "Look a customer up, or fill the cart";
  if (!earlier.length) return at ? "No baskets before this day" : "No baskets under this id";
  const last = `last visit ${relativeDay(earlier.at(-1).time, time)}`;
  return joined([counted(earlier.length, "basket"), counted(bought.length, "product"), last]);
}

function open(id) {
  const address = addressOf({ userId: id, day: chosenDay() });
  if (address === location.hash) return load();
  switchTo(id);
  location.hash = address;
}

byId("lookup").onsubmit = (event) => {
  event.preventDefault();
  open(byId("user-id").value);
};
byId("samples").onchange = (event) => open(event.target.value);
byId("now").onclick = backToNow;
byId("day").onchange = () => {
  keepAddress();
  predict();
};
byId("mode").onchange = byId("horizon").onchange = predict;
