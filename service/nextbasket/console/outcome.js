// For a past day, what the customer then bought. The products that the list held come first.

import { byId, fill, html } from "./dom.js";
import { day, nameOf } from "./words.js";

export function showOutcome(outcome, suggested) {
  const listed = (item) => suggested.some((each) => each.item_id === item.item_id);
  const bought = [...(outcome?.items.values() ?? [])].sort((a, b) => listed(b) - listed(a));
  const chip = (item) => html("li", { class: listed(item) && "marked" }, listed(item) && "✓ ", nameOf(item));
  byId("outcome").hidden = !outcome;
  byId("outcome-title").textContent = outcome ? `Bought on ${day(outcome.time)}` : "";
  fill(byId("outcome-items"), bought.map(chip));
}
