// Choosing a customer and a day. The page's address holds both, so that Back, a reload and a shared link find them.

import { asResult, get } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { counted } from "./words.js";

let samples = [];

export const addressOf = ({ userId, day }) => `#customer?${new URLSearchParams({ id: userId, ...(day && { day }) })}`;

/** Without the spaces and invisible characters that come along when an id is copied. */
export const trimmed = (id) => id.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, "");

/** Empty for the present, and while the date is half typed or out of range. */
export const chosenDay = () => (byId("day").validity.valid ? byId("day").value : "");

/** Gives the first sample's id, or an empty one. */
export async function loadSamples() {
  if (samples.length) return samples[0].user_id;
  samples = (await get("sample-users?limit=20").catch(asResult)).users ?? [];
  const option = (user) =>
    html("option", { value: user.user_id }, `${user.user_id} · ${counted(user.baskets, "basket")}`);
  byId("samples-label").hidden = !samples.length;
  fill(byId("samples"), html("option", { disabled: true }, "Pick one"), samples.map(option));
  byId("samples").firstChild.value = "";
  return samples[0]?.user_id ?? "";
}

export function showChoice({ userId, day }) {
  byId("user-id").value = userId;
  byId("samples").value = samples.some((user) => user.user_id === userId) ? userId : "";
  byId("day").value = day;
}
