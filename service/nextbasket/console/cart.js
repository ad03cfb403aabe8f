// A cart to try things with, which can be stored as a real basket.

import { asResult, callUser, Problem } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { clipped } from "./parts.js";
import { offerSearch } from "./search.js";
import { counted, nameOf } from "./words.js";

const HINT = "Add products and watch the list change.";

const newBasketId = () => `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;

export class Cart {
  #items = new Map();
  #userId;
  #basketId; // one for each content, so that posting it twice stores it once
  #listeners;

  constructor(listeners) {
    this.#listeners = listeners;
    offerSearch((item) => this.add(item));
    byId("post-cart").onclick = () => this.#post();
  }

  itemIds() {
    return [...this.#items.keys()];
  }

  /** Another customer starts with an empty cart. */
  belongTo(userId) {
    if (userId === this.#userId) return;
    this.#userId = userId;
    this.#items.clear();
    this.#renew();
  }

  add(item) {
    this.#items.set(item.item_id, item);
    this.#renew();
    this.#listeners.onChange();
  }

  #remove(item) {
    this.#items.delete(item.item_id);
    this.#renew();
    if (!this.#items.size) byId("search-text").focus();
    this.#listeners.onChange();
  }

  #renew() {
    this.#basketId = newBasketId();
    const chip = (item) =>
      html(
        "button",
        { "aria-label": `Remove ${nameOf(item)}`, onclick: () => this.#remove(item) },
        clipped(nameOf(item)),
        "×",
      );
    fill(
      byId("cart-items"),
      [...this.#items.values()].map((item) => html("li", {}, chip(item))),
    );
    byId("post-cart").disabled = !this.#items.size || !this.#userId;
    say(!this.#items.size && HINT);
  }

  async #post() {
    const [userId, basketId, items] = [this.#userId, this.#basketId, this.itemIds()];
    const receipt = await callUser("POST", userId, "/baskets", { basket_id: basketId, items }).catch(asResult);
    if (receipt instanceof Problem) return say(failure(receipt));
    if (basketId === this.#basketId) {
      this.#items.clear();
      this.#renew();
    }
    const undo = html("button", { class: "quiet", onclick: () => this.#cancel(userId, basketId, undo) }, "Undo");
    say(`Stored a basket of ${counted(items.length, "item")} for customer ${userId}. `, undo);
    undo.focus();
    this.#listeners.onHistoryChange();
  }

  async #cancel(userId, basketId, undo) {
    const problem = await callUser("DELETE", userId, `/baskets/${basketId}`).catch(asResult);
    if (problem) return say(failure(problem), " ", undo);
    say("The basket is cancelled.");
    byId("search-text").focus();
    this.#listeners.onHistoryChange();
  }
}

const say = (...message) => fill(byId("cart-message"), message);
const failure = (problem) => html("span", { class: "bad" }, problem.message);
