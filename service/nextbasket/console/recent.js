// A customer's latest baskets, newest first. Trial baskets are always listed, however old, and can be cancelled.

import { byId, fill, html } from "./dom.js";
import { badge, button } from "./parts.js";
import { isTrial } from "./trials.js";
import { amount, counted, day, isDateAlone, joined, moment, money, nameOf } from "./words.js";

const FIRST_ROWS = 3;
const MORE_ROWS = 20;

/** `cancel` takes a basket's id. */
export function showRecent(baskets, cancel, rows = FIRST_ROWS) {
  const shown = baskets.toReversed().filter((basket, n) => n < rows || isTrial(basket));
  const more = () => showRecent(baskets, cancel, rows + MORE_ROWS);
  byId("recent-card").hidden = !baskets.length;
  fill(
    byId("recent"),
    html(
      "ol",
      {},
      shown.map((basket) => row(basket, cancel)),
    ),
    shown.length < baskets.length && button("Show earlier baskets", more, { "data-key": "more" }),
  );
}

function row(basket, cancel) {
  const { basket_id, timestamp, time, items, location } = basket;
  const priced = items.every((item) => item.price != null);
  const total = priced && money(items.reduce((sum, item) => sum + item.price * item.quantity, 0));
  const line = (item) => (item.quantity === 1 ? nameOf(item) : `${amount(item.quantity)} × ${nameOf(item)}`);
  const cancelling = { "data-key": `cancel ${basket_id}` };
  return html(
    "li",
    {},
    html(
      "div",
      {},
      html("b", {}, isDateAlone(timestamp) ? day(time) : moment(time)),
      html("small", {}, joined([counted(items.length, "product"), total && `total ${total}`, location])),
    ),
    html(
      "ul",
      { class: "chips" },
      items.map((item) => html("li", {}, line(item))),
    ),
    isTrial(basket) &&
      html(
        "div",
        { class: "trial" },
        badge("Made here", "due"),
        button("Cancel", () => cancel(basket_id), cancelling),
      ),
  );
}
