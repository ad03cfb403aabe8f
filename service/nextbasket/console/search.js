// The product search. Enter takes the first match, the arrows move through the rest, and Escape closes the list.

import { asResult, get, Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { clipped } from "./parts.js";
import { detailsOf, nameOf } from "./words.js";

const PAUSE_MS = 150; // of typing, before a search is sent

export function offerSearch(onPick) {
  const [box, input, results] = ["search", "search-text", "search-results"].map(byId);
  let timer;

  function close() {
    clearTimeout(timer);
    input.value = "";
    results.hidden = true;
    fill(results);
  }

  function pick(item) {
    input.focus();
    close();
    onPick(item);
  }

  async function search() {
    clearTimeout(timer);
    const q = input.value;
    const answer = q.trim()
      ? await get(`items?${new URLSearchParams({ q, limit: 8 })}`).catch(asResult)
      : { items: [] };
    if (q !== input.value) return [];
    const items = answer.items ?? [];
    const match = (item) =>
      html(
        "button",
        { "data-key": item.item_id, onclick: () => pick(item) },
        clipped(nameOf(item)),
        clipped(detailsOf(item), "small"),
      );
    const nothing = html("p", { class: "muted" }, answer instanceof Problem ? answer.message : "No product matches.");
    fill(
      results,
      (items.length ? items.map(match) : [nothing]).map((content) => html("li", {}, content)),
    );
    results.hidden = !q.trim();
    return items;
  }

  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE_MS);
  };
  box.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const stops = [input, ...results.querySelectorAll("button")];
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Escape") {
      input.focus();
      close();
    } else if (event.key === "Enter" && event.target === input) {
      const [first] = await search();
      if (first) pick(first);
    }
  };
  for (const type of ["click", "focusin"]) {
    document.addEventListener(type, (event) => box.contains(event.target) || close());
  }
}
