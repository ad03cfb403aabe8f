// How the last `nextbasket maintain` went.

import { byId, fill, html } from "./dom.js";
import { badge, definitions, empty, withCode } from "./parts.js";
import { moment } from "./words.js";

const STATES = {
  running: ["Running"],
  succeeded: ["Succeeded", "good"],
  failed: ["Failed", "bad"],
  interrupted: ["Interrupted", "bad"],
};

export function showUpkeep({ maintenance, store_problem }) {
  if (!maintenance) {
    const never = "It has never run. Schedule `nextbasket maintain` for every night.";
    return fill(byId("upkeep"), empty(store_problem ? "Not known while Redis has a problem." : never));
  }
  const { state, started_at, last_success_at, failures } = maintenance;
  const facts = definitions([
    ["Last run", badge(...STATES[state])],
    ["Started", moment(started_at)],
    ["Last success", last_success_at ? moment(last_success_at) : "Never"],
    ...Object.entries(failures).map(([step, why]) => [step, html("span", { class: "bad" }, withCode(why))]),
  ]);
  fill(byId("upkeep"), html("dl", { class: "facts" }, facts));
}
