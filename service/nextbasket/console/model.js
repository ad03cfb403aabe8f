// The model view: what the serving version learned from, and how it did.

import { asResult, get, Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { badge, definitions, scoreBar, table } from "./parts.js";
import { showVersions } from "./versions.js";
import { counted, moment, rounded, signedPercent, STRATEGIES, utcDay, whole } from "./words.js";

let drawn; // the answer on the screen, as text: drawing it again would undo a selection

/** The orders' dates are in UTC, as `nextbasket train` prints them. */
export async function showModel() {
  const answer = await get("model").catch(asResult);
  const text = answer instanceof Problem ? `${answer.message} This page keeps trying.` : JSON.stringify(answer);
  if (text === drawn) return;
  drawn = text;
  const { active, versions = [], damaged = {} } = answer;
  byId("model-title").textContent = active ? `Model ${active.version}` : "Model";
  byId("model-facts").textContent = answer instanceof Problem ? text : factsOf(active);
  byId("active-model").hidden = !active;
  if (active) showActive(active);
  showVersions(versions, damaged, active?.version);
}

const factsOf = (active) =>
  active
    ? `Trained ${moment(active.created)}, on orders from ${utcDay(active.data.first)} to ${utcDay(active.data.last)}`
    : "None is serving";

function showActive({ data, settings, validation, default_strategy }) {
  const sizes = { Customers: data.users, Baskets: data.baskets, "Order lines": data.lines, Products: data.items };
  fill(byId("model-data"), definitions(Object.entries(sizes).map(([name, size]) => [name, whole(size)])));

  const ranked = Object.entries(validation.scores).sort(([, a], [, b]) => b.ndcg - a.ndcg);
  const rows = ranked.map(([strategy, scores]) => [
    [
      html("b", {}, strategy),
      " ",
      strategy === default_strategy && badge("Default", "good"),
      html("small", {}, STRATEGIES[strategy]),
    ],
    scoreBar(scores.ndcg, ranked[0][1].ndcg, strategy !== default_strategy),
    lead(validation, strategy),
    scores.recall.toFixed(3),
    scores.precision.toFixed(3),
  ]);
  byId("validation-note").textContent =
    `${counted(validation.baskets, "held-out basket")} from ${utcDay(validation.start)} on`;
  fill(byId("validation"), table(["Strategy", "NDCG@10", "Against most bought", "Recall@10", "Precision@10"], rows));

  const optional = (number) => number && rounded(number);
  fill(
    byId("model-settings"),
    definitions([
      ["Network", settings.network.toUpperCase()],
      ["Loss", settings.loss],
      ["Baskets it reads", settings.window],
      ["γ", optional(settings.gamma)],
      ["α", optional(settings.alpha)],
      ["EMPG threshold", rounded(settings.empg_threshold)],
      ["EMPG weight", rounded(settings.empg_weight)],
      ["Best sellers’ weight", rounded(settings.live_weight)],
      ["MPG weight", rounded(settings.mpg_weight)],
      ["Seed", settings.seed],
    ]),
  );
}

function lead({ scores }, strategy) {
  if (strategy === "frequency" || !scores.frequency.ndcg) return "–";
  const gain = scores[strategy].ndcg / scores.frequency.ndcg - 1;
  return html("span", { class: gain > 0 ? "good" : "muted" }, signedPercent(gain));
}
