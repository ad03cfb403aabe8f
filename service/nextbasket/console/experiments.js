// The experiments view: one experiment's verdict, and each arm's lift over the control with its interval.

import { asResult, get, Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { badge, empty, interval, reachOf, table, withCode } from "./parts.js";
import { counted, day, joined, moment, money, percent, rounded, signedPercent, whole } from "./words.js";

const VERDICTS = {
  better: ["Better", "good"],
  worse: ["Worse", "bad"],
  same: ["No real difference"],
  too_early: ["Too early"],
  unreliable: ["Unreliable", "due"],
};
const RESULT_TIMEOUT_MS = 300_000;
const NONE =
  "No experiment yet. To learn whether recommendations add revenue, hold some customers out: " +
  "start one with `PUT /v1/experiments/NAME`, and add `experiment=NAME` to your calls.";

let newest; // stands for the latest question, so that a slow answer to an older one is dropped

/** A result reads every customer in the experiment, so it is asked for only when the view opens or on Refresh. */
export async function showExperiments(parameters) {
  const question = (newest = {});
  say("Loading…");
  const list = await get("experiments").catch(asResult);
  if (question !== newest) return;
  const latestFirst = (list.experiments ?? []).toSorted((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at));
  const names = latestFirst.map((experiment) => experiment.name);
  const name = parameters.get("name") ?? names[0];
  fill(
    byId("experiment-name"),
    names.map((each) => html("option", { value: each, selected: each === name }, each)),
  );
  byId("experiment-label").hidden = !names.length;
  if (list instanceof Problem)
    return say(list.status === 403 ? "This key is read-only. Enter a full key to see experiments." : list.message);
  if (!names.length) return say(NONE);

  const result = await get(`experiments/${encodeURIComponent(name)}`, RESULT_TIMEOUT_MS).catch(asResult);
  if (question !== newest) return;
  if (result instanceof Problem) say(result.message);
  else showResult(result);
}

function say(message) {
  byId("experiment-title").textContent = "Experiments";
  byId("experiment-facts").textContent = "";
  fill(byId("experiment"), html("div", { class: "card" }, empty(message)));
}

function showResult({ name, started_at, stopped_at, summary, notes, metric, arms }) {
  byId("experiment-title").textContent = `Experiment ${name}`;
  byId("experiment-facts").textContent = joined([
    stopped_at ? `Ran from ${day(started_at)} to ${day(stopped_at)}` : `Running since ${day(started_at)}`,
    counted(
      arms.reduce((sum, arm) => sum + arm.customers, 0),
      "customer",
    ),
    `as of ${moment(Date.now())}`,
  ]);
  const card = (title, note, content) =>
    html("section", { class: "card" }, html("header", {}, html("h2", {}, title), html("p", {}, note)), content);
  fill(
    byId("experiment"),
    html(
      "section",
      { class: "card verdict" },
      html("p", {}, summary),
      notes.map((note) => html("small", {}, withCode(note))),
    ),
    card(
      `Lift over ${arms[0].name}`,
      "A line that crosses zero may be chance. It is safe to look every day",
      lifts(arms, metric),
    ),
    card("Arms", "Since each customer's first exposure", html("div", { class: "stacked" }, armTable(arms))),
  );
}

/** The verdict goes by `metric`, so only that lift is coloured. */
function lifts(arms, metric) {
  const rows = arms.flatMap((arm) =>
    ["revenue", "orders"].map((of) => ({ arm, of, lift: arm[`${of}_lift`] })).filter(({ lift }) => lift),
  );
  if (!rows.length) return empty("Too few orders so far.");
  const reach = reachOf(rows.map(({ lift }) => lift));
  const row = ({ arm, of, lift }) => {
    const [verdict, tone] = (of === metric && VERDICTS[arm.verdict]) || [];
    const range =
      lift.high === null
        ? `${signedPercent(lift.low)} or more`
        : `${signedPercent(lift.low)} to ${signedPercent(lift.high)}`;
    return html(
      "li",
      {},
      html(
        "div",
        {},
        html("b", {}, arm.name),
        " ",
        verdict && badge(verdict, tone),
        html("small", {}, `${of} per customer`),
      ),
      interval(lift, reach, tone),
      html(
        "div",
        {},
        html("b", {}, lift.estimate === null ? "–" : signedPercent(lift.estimate)),
        html("small", {}, range),
      ),
    );
  };
  const ends = [-reach, 0, reach].map((value) => html("span", {}, signedPercent(value)));
  return html(
    "div",
    { class: "lifts" },
    html("ol", {}, rows.map(row)),
    html("div", { class: "axis", "aria-hidden": "true" }, html("p", {}, ends)),
  );
}

const armTable = (arms) =>
  table(
    ["Arm", "Share", "Customers", "Buyers", "Orders", "Orders per customer", "Revenue per customer"],
    arms.map((arm, n) => [
      [
        html("b", {}, arm.name),
        html("small", {}, joined([n === 0 && "control", arm.hold_out && "gets no recommendations"])),
      ],
      percent(arm.share),
      whole(arm.customers),
      whole(arm.buyers),
      whole(arm.orders),
      rounded(arm.orders_per_customer),
      arm.revenue_per_customer === null ? "–" : money(arm.revenue_per_customer),
    ]),
  );

byId("experiment-name").onchange = (event) => {
  location.hash = `#experiments?${new URLSearchParams({ name: event.target.value })}`;
};
byId("experiment-refresh").onclick = () => showExperiments(new URLSearchParams(location.hash.split("?")[1]));
