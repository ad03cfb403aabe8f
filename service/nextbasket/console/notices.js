// What is wrong with the service, and what to do about it.

import { Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { withCode } from "./parts.js";

const RECOVERS = "This page recovers when Redis does.";
const STORE_PROBLEMS = {
  unreachable: ["Redis is not available", `Check that it runs, and that \`--redis-url\` names it. ${RECOVERS}`],
  loading: ["Redis is loading its data", `Wait for it to finish. ${RECOVERS}`],
  full: ["Redis is full", "New baskets are refused until it has room. Recommendations still work."],
  refused: ["Redis cannot be used as it is", `Mend the cause below. ${RECOVERS}`],
};
const EMBEDDED_AWAY = [
  "The embedded Redis does not answer",
  "If this lasts, restart `nextbasket serve` and read its log.",
];

function notice(tone, title, advice, cause) {
  const content = [html("strong", {}, title), advice, cause && html("small", {}, withCode(cause))];
  return html("div", { class: `notice ${tone}` }, content);
}

function noticesOf(status) {
  if (!(status instanceof Problem))
    return [storeNotice(status), modelNotice(status), emptyNotice(status)].filter(Boolean);
  if (status.status === 401) return [];
  if (status.status)
    return [notice("severe", "The service gives no status", "This page keeps trying.", status.message)];
  const advice = withCode("Check that `nextbasket serve` is running. This page keeps trying.");
  return [notice("severe", "No answer from the service", advice)];
}

function storeNotice({ store, store_problem, store_problem_kind: kind }) {
  if (!store_problem) return null;
  const [title, advice] = kind === "unreachable" && store.kind === "embedded" ? EMBEDDED_AWAY : STORE_PROBLEMS[kind];
  return notice("severe", title, withCode(advice), store_problem);
}

function modelNotice({ model_problem, model_advice, model_version }) {
  if (!model_problem) return model_advice && notice("", "The model is out of date", withCode(model_advice));
  return notice(
    "severe",
    model_version ? "The active model is damaged" : "No model is serving",
    withCode(model_problem),
  );
}

function emptyNotice({ users, store }) {
  if (users !== 0) return null;
  const embedded = store.kind === "embedded";
  const command = `nextbasket import orders.csv ${embedded ? "--data-dir" : "--redis-url"} ${quoted(store.location)}`;
  const advice = ["Post a basket, or load your order history: ", html("code", {}, command)];
  return notice("", "The store is empty", advice, !embedded && "Add the user and password to the URL, if it has them.");
}

/** As one word of a shell command. */
const quoted = (text) => (/^[\w/:.@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function readinessOf({ ready, model_problem, maintenance }) {
  if (!ready) return ["Not ready", "bad"];
  const upkeepFailed = ["failed", "interrupted"].includes(maintenance?.state);
  return model_problem ? ["Model damaged", "due"] : upkeepFailed ? ["Upkeep failed", "due"] : ["Ready", "good"];
}

export function showNotices(status) {
  const notices = noticesOf(status);
  // A screen reader would read an unchanged alert again.
  if (notices.map((each) => each.textContent).join("") !== byId("notices").textContent) fill(byId("notices"), notices);
  const [textContent, tone] = readinessOf(status);
  Object.assign(byId("readiness"), { hidden: status.status === 401, className: `badge ${tone}`, textContent });
}
