// A cart to try things with, which can be stored as a real basket.

import { asResult } from "./api.js";
import { byId, fill, html, restFocusOn } from "./dom.js";
import { button, clipped } from "./parts.js";
import { offerSearch } from "./search.js";
import { cancelTrial, newTrialId, storeTrial } from "./trials.js";
import { counted, nameOf } from "./words.js";

const HINT = "Add products and watch the list change.";
const UNSURE = "The basket may have been stored. Posting again replaces it, and never stores a second.";

/** The id lasts until a post is confirmed, so that no retry, edited or not, stores a second basket. */
const draftFor = (userId) => ({ userId, basketId: newTrialId(), items: new Map(), posting: false });

export class Cart {
  #draft = draftFor("");
  #customerShown = false;
  #listeners;

  constructor(listeners) {
    this.#listeners = listeners;
    offerSearch((item) => this.add(item));
    byId("post-cart").onclick = () => this.#post();
    this.#drawChange();
  }

  itemIds() {
    return [...this.#draft.items.keys()];
  }

  /** Another customer starts with an empty cart, which cannot be posted until `allowPost`. */
  belongTo(userId) {
    if (userId === this.#draft.userId) return;
    this.#draft = draftFor(userId);
    this.#customerShown = false;
    this.#drawChange();
  }

  allowPost(isNewCustomer) {
    this.#customerShown = true;
    byId("post-cart").textContent = isNewCustomer ? "Post as a basket of a new customer" : "Post as a basket";
    this.#draw();
  }

  add(item) {
    this.#draft.items.set(item.item_id, item);
    this.#drawChange();
    this.#listeners.onChange();
  }

  #remove(item) {
    this.#draft.items.delete(item.item_id);
    this.#drawChange();
    this.#listeners.onChange();
  }

  #drawChange() {
    this.#draw();
    say(!this.#draft.items.size && HINT);
  }

  #draw() {
    const { userId, items, posting } = this.#draft;
    const chip = (item) =>
      html(
        "button",
        { "aria-label": `Remove ${nameOf(item)}`, "data-key": item.item_id, onclick: () => this.#remove(item) },
        clipped(nameOf(item)),
        "×",
      );
    fill(
      byId("cart-items"),
      [...items.values()].map((item) => html("li", {}, chip(item))),
    );
    byId("post-cart").disabled = !items.size || !userId || !this.#customerShown || posting;
  }

  async #post() {
    const draft = this.#draft;
    const [{ userId, basketId }, items] = [draft, this.itemIds()];
    draft.posting = true;
    say("Posting…");
    restFocusOn(byId("cart-message"));
    this.#draw();
    const problem = await storeTrial(userId, basketId, items).catch(asResult);
    draft.posting = false;
    if (problem) {
      say(failure(problem), (problem.status === 0 || problem.status >= 500) && ` ${UNSURE}`);
    } else {
      draft.basketId = newTrialId();
      for (const itemId of items) draft.items.delete(itemId);
      const undo = button("Undo", () => this.cancel(userId, basketId));
      say(`Stored a basket of ${counted(items.length, "item")} for customer ${userId}. `, undo);
    }
    this.#draw();
    if (draft === this.#draft) this.#listeners.onPost();
  }

  async cancel(userId, basketId) {
    const problem = await cancelTrial(userId, basketId).catch(asResult);
    say(
      problem
        ? [failure(problem), " ", button("Try to cancel again", () => this.cancel(userId, basketId))]
        : "The basket is cancelled.",
    );
    if (problem) byId("cart").scrollIntoView({ block: "nearest" });
    this.#listeners.onCancel();
  }
}

const say = (...message) => fill(byId("cart-message"), message);
const failure = (problem) => html("span", { class: "bad" }, problem.message);
