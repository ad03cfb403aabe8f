// Numbers, dates and the API's codes, as a person reads them. Dates are in the browser's time zone.

export const DAY_MS = 86_400_000;

export const STRATEGIES = {
  learned: "All signals, blended",
  hybrid: "The network plus EMPG",
  hybrid_mpg: "The network plus MPG",
  prmnbr: "The network alone",
  empg: "Repurchase timing",
  mpg: "Repurchase rate",
  frequency: "Their most bought",
  popular: "The shop's best sellers",
};

const formatter = (options) => new Intl.NumberFormat("en", options).format;
export const whole = formatter({ maximumFractionDigits: 0 });
export const rounded = formatter({ maximumSignificantDigits: 3 });
export const amount = formatter({ maximumFractionDigits: 3 });
export const signedPercent = formatter({ style: "percent", signDisplay: "exceptZero", maximumFractionDigits: 1 });
export const percent = formatter({ style: "percent", maximumSignificantDigits: 2 });

/** The service knows no currency. */
export const money = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const counted = (count, noun) => `${whole(count)} ${noun}${whole(count) === "1" ? "" : "s"}`;

export const joined = (parts) => parts.filter(Boolean).join(" · ");

/** An order that came with a date alone is stored at midnight UTC. It keeps that date in every time zone. */
export const isDateAlone = (timestamp) => Date.parse(timestamp) % DAY_MS === 0;

/** The time at which to show one of the API's timestamps, in milliseconds. */
export const timeOf = (timestamp) => Date.parse(isDateAlone(timestamp) ? `${timestamp.slice(0, 10)}T00:00` : timestamp);

export const day = (time) => new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
export const shortDay = (time) => new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });
export const utcDay = (time) => new Date(time).toLocaleDateString("en", { dateStyle: "medium", timeZone: "UTC" });
export const moment = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

export const midnight = (time) => new Date(time).setHours(0, 0, 0, 0);

/** "in 3 days" or "yesterday", seen from the time `from`. */
export const relativeDay = (time, from) =>
  new Intl.RelativeTimeFormat("en", { numeric: "auto" }).format(
    Math.round((midnight(time) - midnight(from)) / DAY_MS),
    "day",
  );

export const nameOf = (item) => item.name ?? item.item_id;

export const priceOf = (item) => (item.price == null ? null : money(item.price));

/** Tells apart two products of one name. */
export const detailsOf = (item) => joined([priceOf(item), item.category, item.name && item.item_id]);
