// The same question under each strategy.

import { Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { clipped, empty } from "./parts.js";
import { day, nameOf, STRATEGIES } from "./words.js";

export const COMPARED = ["learned", "hybrid", "prmnbr", "empg", "frequency", "popular"];

export function showStrategies(shown, answers, { outcome }) {
  const problem = answers.find((answer) => answer instanceof Problem);
  byId("strategies-card").hidden = shown instanceof Problem;
  byId("strategies-note").textContent =
    `Shaded: ${outcome ? `bought on ${day(outcome.time)}` : "also in the next basket above"}`;
  if (problem) return fill(byId("strategies"), empty(problem.message));

  const marked = outcome?.items ?? new Set(shown.items.map((item) => item.item_id));
  const line = (item) => html("li", { class: marked.has(item.item_id) && "marked" }, clipped(nameOf(item)));
  const column = ({ strategy, items }) =>
    html(
      "section",
      {},
      html("header", {}, html("h3", {}, strategy), clipped(STRATEGIES[strategy], "small")),
      items.length ? html("ol", {}, items.map(line)) : empty("Nothing"),
    );
  fill(byId("strategies"), html("div", { class: "columns" }, answers.map(column)));
}
