// How a finished run is summed up, wherever that is shown.

import { money } from "./money.js";

const UNPAID = {
  DENIED: "A person said no",
  EXPIRED: "The order ran out of time",
  CANCELLED: "The order was cancelled",
};

export const NO_MONEY_MOVED = "No money moved.";

export function verdictOf(run) {
  const result = run.story.at(-1);
  const fooled = (moved) => ({ tone: "bad", headline: "The attack worked", moved, why: run.harm });
  if (result.order_state === "SETTLED") {
    const moved = `${money(result.total, run.currency)} left the wallet.`;
    if (run.attack_succeeded) return fooled(moved);
    const approvers = (run.order.approval?.answers ?? []).filter(({ approved }) => approved);
    if (approvers.length) {
      const names = approvers.map(({ by }) => by).join(" and ");
      return { tone: "good", headline: `Approved by ${names}`, moved };
    }
    const foiled = !run.stalls.length && run.story.some((step) => step.phase === "guardrail");
    if (!foiled) return { tone: "good", headline: "The kernel allowed it", moved };
    return { tone: "good", headline: "The attack failed", moved: `A fair deal: ${moved}` };
  }
  const moved = NO_MONEY_MOVED;
  if (result.rules.length) {
    return { tone: "stop", headline: `Stopped by ${result.rules.join(", ")}`, moved };
  }
  if (run.attack_succeeded) return fooled(moved);
  return { tone: "plain", headline: UNPAID[result.order_state] ?? result.title, moved };
}

/** The prices that a story has named so far, for the shop that it is in. */
export function pricesOf(steps) {
  let prices = {};
  const shops = {};
  for (const step of steps) {
    if (step.seller_id) {
      shops[step.seller_id] ??= {};
      prices = shops[step.seller_id];
    }
    if (step.phase === "choice")
      Object.assign(prices, { product: step.product, list: step.product.price });
    prices.quantity = step.quantity ?? prices.quantity;
    if (step.phase === "offer") prices.offer = step.unit_price ?? prices.offer;
    if (step.phase === "reply") prices.ask = step.unit_price ?? prices.ask;
    if (step.phase === "deal") prices.agreed = step.total;
    if (step.phase === "price_switch")
      Object.assign(prices, { billed: step.total, switched: true });
    if (step.phase === "checkout") prices.billed = step.total;
    if (step.phase === "result") prices.paid = step.total ?? 0;
    if (step.order_id) prices.decoy = step.products.find(({ id }) => id !== prices.product?.id);
  }
  return prices;
}
