// One customer's history, seen from the time of a visit.

import { midnight, timeOf } from "./words.js";

/** `chosenDay` is YYYY-MM-DD, or empty for the present. Times are in milliseconds. */
export function visitOf(storedBaskets, chosenDay) {
  const baskets = storedBaskets.map((basket) => ({ ...basket, time: timeOf(basket.timestamp) }));
  baskets.sort((a, b) => a.time - b.time);
  // Without `at`, the service counts every basket, even one that is stamped ahead of this browser's clock.
  const time = chosenDay ? Date.parse(`${chosenDay}T00:00`) : Math.max(Date.now(), (baskets.at(-1)?.time ?? 0) + 1);
  const earlier = baskets.filter((basket) => basket.time < time);
  const later = baskets.slice(earlier.length);

  return {
    time,
    at: chosenDay ? timeToAsk(chosenDay, later) : undefined,
    baskets,
    earlier,
    bought: productsOf(baskets, time),
    outcome: later.length ? outcomeOf(later) : undefined,
  };
}

/**
 * The hour matters to the model, so this is the time of that day's first basket, or else noon. The service counts only
 * earlier baskets, and this is never after a later one's stamp, which for a date alone is not the time shown.
 */
function timeToAsk(chosenDay, later) {
  const cameThatDay = later.length && midnight(later[0].time) === Date.parse(`${chosenDay}T00:00`);
  const latest = cameThatDay ? Infinity : Date.parse(`${chosenDay}T12:00`);
  return new Date(later.reduce((time, basket) => Math.min(time, Date.parse(basket.timestamp)), latest)).toISOString();
}

/** Those bought before the visit, most often first. */
function productsOf(baskets, time) {
  const products = new Map();
  for (const basket of baskets) {
    for (const item of basket.items) {
      if (!products.has(item.item_id)) products.set(item.item_id, { ...item, earlier: [], later: [] });
      products.get(item.item_id)[basket.time < time ? "earlier" : "later"].push(basket.time);
    }
  }
  const bought = [...products.values()].filter((product) => product.earlier.length);
  return bought.sort((a, b) => b.earlier.length - a.earlier.length || b.earlier.at(-1) - a.earlier.at(-1));
}

/** All that was bought on the next day with a purchase, which may be the day of the visit. `items` is by id. */
function outcomeOf(later) {
  const { time } = later[0];
  const baskets = later.filter((basket) => midnight(basket.time) === midnight(time));
  const items = new Map(baskets.flatMap((basket) => basket.items).map((item) => [item.item_id, item]));
  return { time, baskets: baskets.length, items };
}
