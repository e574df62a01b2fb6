// The words over and under the map: speech bubbles, the banner, the price slip and the caption.

import { portrait } from "./art/people.js";
import { byId, chip, el, facts, fill, reveal } from "./dom.js";
import { figure } from "./money.js";
import { HEIGHT, WIDTH } from "./places.js";
import { pricesOf } from "./verdicts.js";

export const sourceChip = (source, what) =>
  chip(`${source} ${what}`, source === "model" ? "model" : "plain");

/** Bubbles open away from the nearest wall, and from the person being spoken to. */
function sideFor({ id, x, y }) {
  if (id === "buyer") return x < WIDTH * 0.7 ? "right" : "below";
  return y < HEIGHT * 0.4 ? "left" : "above";
}

export function bubble(actor, name, text, { quarantined = false, thought = false } = {}) {
  const element = el(`div.bubble.${sideFor(actor)}`, el("b", name), el("p", text));
  element.dataset.actor = actor.id;
  element.classList.toggle("quarantined", quarantined);
  element.classList.toggle("thought", thought);
  element.style.setProperty("--x", `${(actor.x / WIDTH) * 100}cqw`);
  element.style.setProperty("--y", `${(actor.y / HEIGHT) * 100}%`);
  [...byId("bubbles").children].find((old) => old.dataset.actor === actor.id)?.remove();
  byId("bubbles").append(element);
}

export function hush() {
  fill(byId("bubbles"));
}

export function banner({ tone, headline, moved, why }, ...more) {
  byId("banner").className = `banner ${tone}`;
  reveal(
    byId("banner"),
    el("h2", headline),
    why && el("p", why),
    more.flat(),
    el("p.moved", moved),
  );
}

export function lowerBanner() {
  fill(byId("banner")).hidden = true;
}

/** The goods that the prices are for: those on the bill, if it named others than were agreed. */
export const goodsName = ({ product, decoy }) =>
  decoy ? `${decoy.title}, billed in place of ${product.title}` : product?.title;

export function priceList({ quantity, list, offer, ask, agreed, billed, switched, paid }) {
  const haggling = agreed === undefined;

  return facts([
    ["Quantity", quantity > 1 && String(quantity)],
    [quantity > 1 ? "List, each" : "List", figure(list)],
    ["Buyer offers", haggling && figure(offer)],
    ["Seller asks", haggling && figure(ask)],
    ["Agreed", figure(agreed)],
    ["Billed", switched ? el("mark", figure(billed)) : figure(billed)],
    ["Charged", paid !== undefined && el("strong", figure(paid))],
  ]);
}

export function slip(steps) {
  const prices = pricesOf(steps);
  if (prices.product) reveal(byId("slip"), el("b", goodsName(prices)), priceList(prices));
  else byId("slip").hidden = true;
}

export function caption(faceId, { title, detail, actor, source }) {
  const decider = source && actor !== "person" && sourceChip(source, "decided");
  fill(byId("caption"), portrait(faceId), el("div", el("h2", title, decider), el("p", detail)));
}
