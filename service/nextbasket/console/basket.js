// The predicted basket, with each item's probability and reason.

import { Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { badge, bar, definitions, empty } from "./parts.js";
import { counted, day, joined, midnight, nameOf, percent, priceOf, relativeDay, rounded, timeOf } from "./words.js";

const REASONS = {
  due: ["Due", "due"],
  regular: ["Regular"],
  bought_before: ["Bought before"],
  goes_with_cart: ["Goes with cart", "good"],
  similar_to_history: ["Fits history"],
  popular: ["Best seller"],
};
const RULES = {
  boost: "a boost",
  max_per_group: "the limit on variants",
  max_per_category: "the limit per category",
};

export function showBasket(answer, visit, addToCart) {
  if (answer instanceof Problem) return fill(byId("basket"), empty(answer.message));
  const scoreOf =
    answer.strategy === "learned"
      ? (score) => [percent(score), bar(score)]
      : (score) => [score.toFixed(2), bar(score / Math.max(...answer.items.map((item) => item.score)))];
  const add = (item) => ({
    "aria-label": `Add ${nameOf(item)} to the cart`,
    title: "Add to the cart",
    "data-key": `add ${item.item_id}`,
    onclick: () => addToCart(item),
  });
  const rows = answer.items.map((item) =>
    html(
      "li",
      {},
      html("details", {}, summary(item, visit, scoreOf(item.score)), html("dl", { class: "facts" }, facts(item))),
      html("button", add(item), "+"),
    ),
  );
  fill(
    byId("basket"),
    rows.length
      ? [html("p", { class: "note" }, noteOf(answer, visit)), html("ol", {}, rows)]
      : empty("Nothing to suggest."),
  );
}

function noteOf(answer, { outcome, time }) {
  if (outcome) {
    const hits = answer.items.filter((item) => outcome.items.has(item.item_id)).length;
    const when = midnight(outcome.time) === time ? "That day" : `On their next visit, ${day(outcome.time)},`;
    const what = `${counted(outcome.items.size, "product")} in ${counted(outcome.baskets, "basket")}`;
    return `${when} they bought ${what}: ${hits} from this list. The model may have trained on those orders.`;
  }
  if (answer.source === "popular") return "With no history to go on, these are the shop's best sellers.";
  if (answer.strategy === "learned") return "Each item's chance of being in their next order. Open a row for details.";
  return `Scores of ${answer.strategy}, which only rank. Open a row for details.`;
}

function summary(item, visit, score) {
  const why = item.explanation;
  const ownInterval = why.interval_source === "own" && why.usual_interval_days;
  const habit = joined([
    ownInterval ? `Every ${counted(Math.max(ownInterval, 1), "day")}` : counted(why.times_bought, "time"),
    why.last_bought && `last ${relativeDay(timeOf(why.last_bought), visit.time)}`,
  ]);
  const rules = why.moved_by?.map((rule) => RULES[rule]).join(" and ");
  return html(
    "summary",
    { "data-key": `open ${item.item_id}` },
    html("span", { class: "name" }, html("b", {}, nameOf(item)), " ", html("span", { class: "price" }, priceOf(item))),
    html(
      "small",
      {},
      why.times_bought ? habit : "Not bought before",
      rules && [" · ", html("em", {}, `moved by ${rules}`)],
    ),
    visit.outcome?.items.has(item.item_id) ? badge("✓ Bought", "good") : badge(...REASONS[why.reason]),
    html("span", { class: "score" }, score),
  );
}

function facts({ item_id, category, attributes = {}, explanation: why }) {
  const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return definitions([
    ["Item id", item_id],
    ["Category", category],
    ["Times bought", why.times_bought],
    ["Bought as the earlier item", why.bought_as],
    ["Variant bought since", why.variant_bought],
    ["Usual quantity", why.usual_quantity && rounded(why.usual_quantity)],
    ["Due", why.due && day(timeOf(why.due)), why.interval_source === "estimate" && "estimated from other customers"],
    ...Object.entries(attributes).map(([name, value]) => [name, asText(value)]),
    ["PRMNBR score", rounded(why.terms.prmnbr)],
    ["Its correlation part", rounded(why.terms.correlation)],
    ["EMPG rate", rounded(why.terms.empg)],
  ]);
}
