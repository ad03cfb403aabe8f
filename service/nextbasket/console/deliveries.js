// What the shop platforms' webhooks have delivered.

import { byId, fill, html } from "./dom.js";
import { empty, table } from "./parts.js";
import { joined, moment, whole } from "./words.js";

const PLATFORMS = { shopify: "Shopify", woocommerce: "WooCommerce" };
const HEADINGS = ["Platform", "Last delivery", "Stored", "Ignored", "Wrong signature", "Failed"];
const NONE = "None is set up. Start the service with `NEXTBASKET_SHOPIFY_SECRET` or `NEXTBASKET_WOOCOMMERCE_SECRET`.";

export function showDeliveries(webhooks) {
  const rows = Object.entries(webhooks).map(([platform, counts]) => [
    html("b", {}, PLATFORMS[platform] ?? platform),
    counts.last_delivery ? moment(counts.last_delivery) : "None yet",
    whole(counts.stored),
    ignored(counts.ignored),
    trouble(counts.refused, counts.last_refused),
    trouble(counts.failed, counts.last_failed),
  ]);
  fill(byId("deliveries"), rows.length ? table(HEADINGS, rows) : empty(NONE));
}

function ignored(byReason) {
  const reasons = Object.entries(byReason).filter(([, count]) => count);
  const why = joined(reasons.map(([reason, count]) => `${reason.replaceAll("_", " ")}: ${whole(count)}`));
  return [whole(reasons.reduce((sum, [, count]) => sum + count, 0)), why && html("small", {}, why)];
}

const trouble = (count, last) => [
  html("span", { class: count > 0 && "bad" }, whole(count)),
  last && html("small", {}, `last ${moment(last)}`),
];
