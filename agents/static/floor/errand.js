// The form on which the visitor writes the errand.

import { portrait } from "./art/people.js";
import { byId, chip, el, fill } from "./dom.js";
import { minorUnits } from "./money.js";

const FIELDS = ["mode", "goal", "budget", "seller", "guardrails", "buyer"];

export class ErrandForm {
  element = byId("errand");

  constructor(floor) {
    this.floor = floor;
    for (const card of this.element.querySelectorAll("[data-portrait]")) {
      card.prepend(portrait(card.dataset.portrait));
    }
    this.element.addEventListener("change", () => this.#explain());
    this.#explain();
  }

  get values() {
    return Object.fromEntries(FIELDS.map((name) => [name, this.element.elements[name].value]));
  }

  set values(values) {
    for (const [name, value] of Object.entries(values)) this.element.elements[name].value = value;
    this.#explain();
  }

  /** Whose shop stands on the floor when a story begins. */
  get sellerId() {
    const { mode, seller } = this.values;
    return mode === "market"
      ? this.element.querySelector("li[data-portrait]").dataset.portrait
      : seller;
  }

  /** The errand as the sandbox's routes take it. */
  get options() {
    const { mode, goal, budget, seller, guardrails, buyer } = this.values;
    const shared = { goal, budget: minorUnits(budget), guardrails };
    return mode === "market" ? shared : { ...shared, seller, buyer };
  }

  #explain() {
    const { mode, seller } = this.values;
    const { name, goal, stopped_by } = this.floor.actor(seller);
    fill(
      byId("about"),
      el("b", `${name}. `),
      goal,
      stopped_by.map((rule) => chip(rule, "stop")),
    );
    fill(byId("start"), mode === "market" ? "Shop the market" : "Authorize checkout");
  }
}
