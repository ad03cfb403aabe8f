// One customer's history, seen from the time of a visit.

/** `chosenDay` is YYYY-MM-DD, or empty for the present. Times are in milliseconds. */
export function visitOf(storedBaskets, chosenDay) {
  const baskets = storedBaskets.map((basket) => ({ time: Date.parse(basket.timestamp), items: basket.items }));
  // Without `at`, the service counts every basket, even one that is stamped ahead of this browser's clock.
  const time = chosenDay ? Date.parse(`${chosenDay}T00:00`) : Math.max(Date.now(), (baskets.at(-1)?.time ?? 0) + 1);
  const earlier = baskets.filter((basket) => basket.time < time);
  const next = baskets[earlier.length];

  const products = new Map();
  for (const basket of baskets) {
    for (const item of basket.items) {
      if (!products.has(item.item_id)) products.set(item.item_id, { ...item, earlier: [], later: [] });
      products.get(item.item_id)[basket.time < time ? "earlier" : "later"].push(basket.time);
    }
  }
  const bought = [...products.values()].filter((product) => product.earlier.length);
  bought.sort((a, b) => b.earlier.length - a.earlier.length || b.earlier.at(-1) - a.earlier.at(-1));

  return {
    time,
    at: chosenDay ? new Date(time).toISOString() : undefined,
    earlier,
    bought, // most often first
    next: next && { time: next.time, itemIds: new Set(next.items.map((item) => item.item_id)) },
  };
}
