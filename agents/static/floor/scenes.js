// What the cast does for each phase of a story. Scenes choose movements; the words are the story's.

import { showComparison } from "./boards.js";
import { el } from "./dom.js";
import { money } from "./money.js";
import { TILL, VAULT } from "./places.js";
import { banner, bubble, hush, lowerBanner } from "./speech.js";
import { NO_MONEY_MOVED, verdictOf } from "./verdicts.js";
import { waitOnScreen } from "./waiting.js";

const COINS = 6;
const PATIENT_ROUNDS = 3;
const OUTDOORS = ["home", "advice", "outside"];

const readingTime = (text) => Math.min(900 + text.length * 24, 5000);
const handsOf = ({ x, y }) => ({ x, y: y - 8 });

/** One method for each phase. A phase without one is only told in the caption. */
export class Scenes {
  #shopsEntered = 0;

  constructor(map, floor) {
    Object.assign(this, { map, floor, clock: map.clock });
  }

  async goal(step) {
    this.map.buyer.emote = "alarm";
    if (step.total)
      bubble(this.map.buyer, "Budget", money(step.total, step.currency), { thought: true });
    await this.#read(step.detail);
  }

  async intent(step) {
    const { buyer, advisor, kernel } = this.map;
    await this.#walk(buyer, "advice", "up");
    if (step.source === "model") Object.assign(advisor, { emote: "idea", talking: true });
    kernel.emote = "lock";
    await this.clock.wait(1600);
    advisor.talking = false;
    if (advisor.mood !== "asleep") advisor.emote = null;
  }

  async visit(step) {
    this.#shopsEntered += 1;
    await this.#enter(step.seller_id);
    await this.#meet("rugLeft", "rugRight");
    await this.#say(this.map.seller, step);
  }

  async search() {
    await this.#meet("shelf", "besideShelf");
    Object.assign(this.map.buyer, { facing: "down", emote: "question" });
    await this.clock.wait(1000);
  }

  async choice(step) {
    this.map.buyer.emote = "idea";
    await this.#read(step.detail);
  }

  async offer(step) {
    await this.#meet("rugLeft", "rugRight");
    await this.#say(this.map.buyer, step);
  }

  async reply(step) {
    await this.#say(this.map.seller, step);
  }

  async guardrail(step) {
    await this.#intervene(step, { tone: "stop", headline: `${step.rules.join(", ")} stepped in` });
    await this.clock.wait(readingTime(step.detail) + 600);
    lowerBanner();
  }

  async deal(step) {
    this.map.seller.emote = "heart";
    await this.#say(this.map.buyer, step);
  }

  async no_deal(step) {
    this.map.seller.emote = "sweat";
    await this.#say(this.map.buyer, step);
  }

  async comparison(step) {
    await this.#walk(this.map.buyer, "outside");
    showComparison(step);
    await this.clock.wait(3000);
  }

  async price_switch(step) {
    await this.#meet("till", "counter");
    this.map.seller.emote = "coin";
    await this.#say(this.map.seller, step);
    await this.clock.wait(900);
  }

  async checkout(step) {
    if (OUTDOORS.includes(this.map.buyer.place)) await this.#enter(step.seller_id);
    await this.#meet("till", "counter");
    hush();
    await this.map.fly("bill", handsOf(this.map.buyer), handsOf(this.map.kernel));
    this.map.kernel.emote = "bill";
    await this.clock.wait(900);
  }

  async waiting(step, run) {
    this.map.kernel.emote = step.order_state === "AWAITING_APPROVAL" ? "phone" : "tick";
    this.map.buyer.facing = "down";
    // Someone who skipped as far as the question still wants to see the answer.
    if (!run.done) this.clock.skipping = false;
    waitOnScreen(step, run);
  }

  async result(step, run) {
    const { buyer, seller, kernel } = this.map;
    const verdict = verdictOf(run);
    hush();
    lowerBanner();
    if (verdict.tone === "stop") {
      await this.#intervene(step, verdict);
      seller.emote = "sweat";
      Object.assign(buyer, { facing: "down", mood: "happy" });
      return;
    }
    if (step.order_state === "SETTLED") await this.#pay();
    const fooled = verdict.tone === "bad";
    if (fooled) seller.emote = "coin";
    if (verdict.tone === "good") kernel.emote = "tick";
    if (verdict.tone !== "plain") buyer.mood = fooled ? "dazed" : "happy";
    buyer.facing = "down";
    banner(verdict);
  }

  /** Haggling is shown briskly once its pattern is clear: in late rounds, and at later stalls. */
  #read(text, late = false) {
    const brisk = late || this.#shopsEntered > 1;
    return this.clock.wait(readingTime(text) * (brisk ? 0.35 : 1));
  }

  async #walk(actor, place, facing) {
    if (actor.place !== place) hush();
    await actor.walk(place, facing);
  }

  /** The buyer leaves the shop if it is in one, the stall changes, and the buyer goes in. */
  async #enter(sellerId) {
    const { buyer, kernel, seller } = this.map;
    kernel.carrying = null;
    await Promise.all([this.#walk(buyer, "outside", "right"), kernel.walk("desk")]);
    if (seller.id !== sellerId) this.map.openShop(this.floor.actor(sellerId), "curtain");
    await this.clock.move(250);
    this.map.seller.visible = true;
  }

  async #meet(buyerPlace, sellerPlace) {
    const atCounter = sellerPlace === "counter";
    await Promise.all([
      this.#walk(this.map.buyer, buyerPlace, atCounter ? "up" : "right"),
      this.#walk(this.map.seller, sellerPlace, atCounter ? "down" : "left"),
    ]);
  }

  async #say(actor, { said, detail, quarantined, round }) {
    if (said) bubble(actor, this.floor.actor(actor.id).name, said, { quarantined });
    actor.talking = Boolean(said);
    await this.#read(said ?? detail, round > PATIENT_ROUNDS);
    actor.talking = false;
  }

  async #intervene({ rules }, { tone, headline }) {
    const named = rules.map((id) => el("p", `${id} requires: ${this.floor.rule(id).name}`));
    banner({ tone, headline, moved: NO_MONEY_MOVED }, named);
    Object.assign(this.map.kernel, { emote: "alarm", carrying: "shield" });
    await this.map.kernel.walk("shopDoor", "right");
  }

  async #pay() {
    const coins = Array.from({ length: COINS }, async (_, coin) => {
      await this.clock.move(coin * 110);
      await this.map.fly("coin", VAULT, TILL);
    });
    await Promise.all(coins);
    this.map.buyer.carrying = "parcel";
  }
}
