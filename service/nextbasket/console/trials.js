// Trial baskets: real baskets that the console stores, known by the form of their ids so that they can be cancelled.

import { callUser } from "./api.js";

export const newTrialId = () =>
  `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36).padStart(13, "0")}`;

export const isTrial = (basket) => /^console-[0-9a-z]{10,13}$/.test(basket.basket_id);

/** If an earlier attempt stored other items under this id and its answer was lost, these replace them. */
export async function storeTrial(userId, basketId, items) {
  try {
    await callUser("POST", userId, "/baskets", { basket_id: basketId, items });
  } catch (problem) {
    if (problem.status !== 409) throw problem;
    await callUser("PUT", userId, `/baskets/${basketId}`, { items });
  }
}

export const cancelTrial = (userId, basketId) => callUser("DELETE", userId, `/baskets/${basketId}`);
