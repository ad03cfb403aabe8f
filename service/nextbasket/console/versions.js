// Every model in the folder. Each was validated on other baskets, so their own scores are never set side by side.

import { byId, fill, html } from "./dom.js";
import { badge, interval, reachOf, table, withCode } from "./parts.js";
import { counted, moment, signedPercent, utcDay, whole } from "./words.js";

const HEADINGS = ["Version", "Trained", "Orders up to", "Baskets", "Against the model that was active then"];

/** `damaged` says why, by version. It also has those whose manifest cannot be read. */
export function showVersions(manifests, damaged, serving) {
  const byVersion = new Map(manifests.map((manifest) => [manifest.version, manifest]));
  const problems = new Map(Object.entries(damaged));
  const versions = [...new Set([...byVersion.keys(), ...problems.keys()])].sort().reverse();
  const reach = reachOf(manifests.filter((manifest) => manifest.comparison).map((each) => gainOf(each.comparison)));
  const row = (version) => {
    const [manifest, problem] = [byVersion.get(version), problems.get(version)];
    return [
      [
        html("code", {}, version),
        " ",
        version === serving && badge("Serving", "good"),
        " ",
        problem && badge("Damaged", "bad"),
      ],
      ...(manifest
        ? [moment(manifest.created), utcDay(manifest.data.last), whole(manifest.data.baskets)]
        : ["–", "–", "–"]),
      problem ? html("span", { class: "bad" }, withCode(problem)) : comparisonOf(manifest, reach),
    ];
  };
  byId("versions-card").hidden = !versions.length;
  fill(byId("versions"), table(HEADINGS, versions.map(row)));
}

/** As fractions of the other model's NDCG. */
function gainOf({ ndcg, other_ndcg, low, high }) {
  const relative = (difference) => difference / (other_ndcg || 1);
  return { estimate: relative(ndcg - other_ndcg), low: relative(low), high: relative(high) };
}

function comparisonOf({ comparison }, reach) {
  if (!comparison) return html("span", { class: "muted" }, "Not compared");
  const gain = gainOf(comparison);
  const [verdict, tone] =
    gain.low > 0 ? ["Better", "good"] : gain.high < 0 ? ["Worse", "bad"] : ["No clear difference", ""];
  const range = `${signedPercent(gain.estimate)} (${signedPercent(gain.low)} to ${signedPercent(gain.high)})`;
  const method = `NDCG@10 against ${comparison.other_version}, on the same ${counted(comparison.baskets, "basket")}`;
  return html(
    "div",
    { class: "compared" },
    html("div", {}, html("b", { class: tone }, verdict), ` ${range}`, html("small", {}, method)),
    interval(gain, reach, tone),
  );
}
