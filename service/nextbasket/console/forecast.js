// Whether and when the customer will order, and their state.

import { Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { badge, withCode } from "./parts.js";
import { day, DAY_MS, percent, shortDay } from "./words.js";

const STATES = {
  new: ["New", "good"],
  active: ["Active", "good"],
  overdue: ["Overdue", "due"],
  lapsed: ["Lapsed", "bad"],
};

/** `forecast` is undefined where there is nobody to ask about. */
export function showForecast(forecast) {
  const state = STATES[forecast?.state];
  const outdatedModel = forecast instanceof Problem && forecast.status === 409;
  fill(byId("customer-state"), state && badge(...state));
  fill(byId("forecast-problem"), outdatedModel && withCode(forecast.message));
  byId("forecast").hidden = !state;
  if (!state) return;

  const { order_probability, expected_order_at, earliest_order_at, latest_order_at } = forecast;
  // A forecast is never certain, so rounding must not make it look so.
  byId("order-chance").textContent = order_probability > 0.99 ? "Over 99%" : percent(order_probability);
  const date = Date.parse(latest_order_at) - Date.parse(earliest_order_at) > 90 * DAY_MS ? day : shortDay;
  fill(
    byId("order-date"),
    expected_order_at && [
      forecast.state === "active" ? "Expected around " : "If they come back, around ",
      html("b", {}, date(expected_order_at)),
      ` (likely ${date(earliest_order_at)} to ${date(latest_order_at)})`,
    ],
  );
}
