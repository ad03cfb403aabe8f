// The predicted basket, with each item's probability and reason.

import { Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { badge, bar, clipped, definitions, empty } from "./parts.js";
import { counted, day, nameOf, percent, relativeDay, rounded } from "./words.js";

const REASONS = {
  due: ["Due", "due"],
  regular: ["Regular"],
  bought_before: ["Bought before"],
  goes_with_cart: ["Goes with cart", "good"],
  similar_to_history: ["Fits history"],
  popular: ["Best seller"],
};

export function showBasket(answer, visit, addToCart) {
  if (answer instanceof Problem) return fill(byId("basket"), empty(answer.message));
  if (!answer.items.length) return fill(byId("basket"), empty("Nothing to suggest."));
  const scoreOf =
    answer.strategy === "learned"
      ? (score) => [percent(score), bar(score)]
      : (score) => [score.toFixed(2), bar(score / answer.items[0].score)];
  const rows = answer.items.map((item) =>
    html(
      "li",
      {},
      html("details", {}, summary(item, visit, scoreOf(item.score)), html("dl", { class: "facts" }, facts(item))),
      html(
        "button",
        { "aria-label": `Add ${nameOf(item)} to the cart`, title: "Add to the cart", onclick: () => addToCart(item) },
        "+",
      ),
    ),
  );
  fill(byId("basket"), html("p", { class: "note" }, noteOf(answer, visit)), html("ol", {}, rows));
}

function noteOf(answer, { next }) {
  if (next) {
    const hits = answer.items.filter((item) => next.itemIds.has(item.item_id)).length;
    const outcome = `Their basket of ${day(next.time)} had ${counted(next.itemIds.size, "item")}, ${hits} from this list.`;
    return `${outcome} The model may have trained on that basket.`;
  }
  if (answer.source === "popular") return "With no history to go on, these are the shop's best sellers.";
  if (answer.strategy === "learned") return "Each item's chance of being bought. Open a row for details.";
  return `Scores of ${answer.strategy}, which only rank. Open a row for details.`;
}

function summary(item, visit, score) {
  const why = item.explanation;
  const habit = [
    why.times_bought > 1 && why.usual_interval_days && `Every ${counted(Math.max(why.usual_interval_days, 1), "day")}`,
    why.times_bought === 1 && "Once",
    why.last_bought && `last ${relativeDay(why.last_bought, visit.time)}`,
  ];
  return html(
    "summary",
    {},
    clipped(nameOf(item), "b"),
    clipped(habit.filter(Boolean).join(" · ") || "Not bought before", "small"),
    visit.next?.itemIds.has(item.item_id) ? badge("✓ Bought", "good") : badge(...REASONS[why.reason]),
    html("span", { class: "score" }, score),
  );
}

const facts = ({ item_id, category, explanation: why }) =>
  definitions([
    ["Item id", item_id],
    ["Category", category],
    ["Times bought", why.times_bought],
    ["Usual quantity", why.usual_quantity && rounded(why.usual_quantity)],
    ["Due", why.due && day(why.due)],
    ["PRMNBR score", rounded(why.terms.prmnbr)],
    ["Its correlation part", rounded(why.terms.correlation)],
    ["EMPG rate", rounded(why.terms.empg)],
  ]);
