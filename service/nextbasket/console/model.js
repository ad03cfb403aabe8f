// The model view: what the active version learned from, how it did, and the other versions.

import { asResult, get, Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { badge, definitions, scoreBar, table } from "./parts.js";
import { counted, day, moment, rounded, signedPercent, STRATEGIES, whole } from "./words.js";

export async function showModel() {
  const answer = await get("model").catch(asResult);
  const { active, versions = [] } = answer;
  byId("model-title").textContent = active ? `Model ${active.version}` : "Model";
  byId("model-facts").textContent = active
    ? `Trained ${moment(active.created)}, on orders from ${day(active.data.first)} to ${day(active.data.last)}`
    : answer instanceof Problem
      ? answer.message
      : "None is active";
  byId("active-model").hidden = !active;
  byId("versions-card").hidden = !versions.length;
  if (active) showActive(active);
  const headings = ["Version", "Trained", "Network", "Baskets", "Default", "NDCG@10", "Against frequency"];
  fill(
    byId("versions"),
    table(
      headings,
      versions.toReversed().map((manifest) => versionRow(manifest, active)),
    ),
  );
}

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
    `${counted(validation.baskets, "held-out basket")} from ${day(validation.start)} on`;
  fill(byId("validation"), table(["Strategy", "NDCG@10", "Against frequency", "Recall@10", "Precision@10"], rows));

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

const versionRow = ({ version, created, settings, data, validation, default_strategy }, active) => [
  [html("code", {}, version), " ", version === active?.version && badge("Active", "good")],
  moment(created),
  settings.network.toUpperCase(),
  whole(data.baskets),
  default_strategy,
  validation.scores[default_strategy].ndcg.toFixed(3),
  lead(validation, default_strategy),
];
