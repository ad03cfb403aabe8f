// The customer view: who, when and what is in the cart, and the questions that follow from those.

import { asResult, callUser, get, Problem, recommend } from "./api.js";
import { showBasket } from "./basket.js";
import { Cart } from "./cart.js";
import { byId, fill, html } from "./dom.js";
import { COMPARED, showStrategies } from "./strategies.js";
import { showTimeline, timelineProducts } from "./timeline.js";
import { visitOf } from "./visit.js";
import { counted, relativeDay } from "./words.js";

const NO_HISTORY = { baskets: [] };

const cart = new Cart({ onChange: predict, onHistoryChange: backToNow });

let userId = ""; // empty for an anonymous visitor
let record = NO_HISTORY; // or a promise of the customer's history, or of a Problem
let samples = [];
let newest; // stands for the latest question, so that a slow answer to an older one is dropped

const addressOf = (id) => `#customer?${new URLSearchParams({ id })}`;

export async function showCustomer(parameters) {
  const address = location.hash;
  if (!samples.length) await loadSamples();
  if (address !== location.hash) return;
  userId = parameters.get("id") ?? (userId || (samples[0]?.user_id ?? ""));
  if (userId) history.replaceState(null, "", addressOf(userId)); // so that Back and a reload find this customer
  byId("user-id").value = userId;
  byId("samples").value = samples.some((user) => user.user_id === userId) ? userId : "";
  cart.belongTo(userId);
  load();
}

async function loadSamples() {
  samples = (await get("sample-users?limit=20").catch(asResult)).users ?? [];
  byId("samples-label").hidden = !samples.length;
  fill(
    byId("samples"),
    html("option", { disabled: true }, "Pick one"),
    samples.map((user) =>
      html("option", { value: user.user_id }, `${user.user_id} · ${counted(user.baskets, "basket")}`),
    ),
  );
  byId("samples").firstChild.value = "";
}

function load() {
  record = userId ? callUser("GET", userId).catch(asResult) : NO_HISTORY;
  predict();
}

function backToNow() {
  byId("day").value = "";
  load();
}

async function predict() {
  const question = (newest = {});
  const [asked, stored] = [userId, await record];
  const visit = visitOf(stored.baskets ?? [], byId("day").validity.valid ? byId("day").value : "");
  const ask = (query) => recommend(asked, { at: visit.at, ...query }).catch(asResult);
  const shown = { cart: cart.itemIds(), mode: byId("mode").querySelector(":checked").value };

  const answer = await ask({ ...shown, explain: true });
  const products = timelineProducts(visit, answer.items ?? []);
  const allow = products.map((product) => product.item_id);
  const timing = allow.length ? await ask({ allow, k: allow.length, strategy: "frequency", explain: true }) : {};
  if (question !== newest) return;

  byId("customer-title").textContent = asked ? `Customer ${asked}` : "Anonymous visitor";
  byId("customer-facts").textContent = stored instanceof Problem ? "" : factsOf(visit);
  showBasket(answer, visit, (item) => cart.add(item));
  showTimeline(stored, visit, products, timing.items ?? []);

  // One at a time, so that the console never queues up in front of a shop's own requests.
  const compared = [];
  for (const strategy of COMPARED) {
    compared.push(answer instanceof Problem ? answer : await ask({ ...shown, strategy }));
    if (question !== newest) return;
  }
  showStrategies(answer, compared, visit);
}

function factsOf({ earlier, bought, time, at }) {
  if (!userId) return "Look a customer up, or fill the cart";
  if (!earlier.length) return at ? "No baskets before this day" : "No baskets under this id";
  const last = `last visit ${relativeDay(earlier.at(-1).time, time)}`;
  return [counted(earlier.length, "basket"), counted(bought.length, "product"), last].join(" · ");
}

function open(id) {
  if (addressOf(id) === location.hash) load();
  else location.hash = addressOf(id);
}

byId("lookup").onsubmit = (event) => {
  event.preventDefault();
  open(byId("user-id").value);
};
byId("samples").onchange = (event) => open(event.target.value);
byId("now").onclick = backToNow;
byId("day").onchange = byId("mode").onchange = predict;
