// The banner for an order that waits: for a person in the inbox, or for payment in Checkout.

import { pay } from "../pay/checkout.js";
import { paymentOf } from "./api.js";
import { el, newTab } from "./dom.js";
import { money } from "./money.js";
import { banner } from "./speech.js";

function offerCheckout(runId) {
  const status = el("p");
  const button = el("button", { type: "button", onclick: open }, "Open Checkout");
  const report = (text) => status.replaceChildren(text);
  async function open() {
    button.disabled = true;
    try {
      const payment = await paymentOf(runId);
      // The visitor may have started another run while Razorpay was being asked.
      if (!payment || !button.isConnected) return;
      if (await pay(payment, { onAttemptFailed: report })) return report("Confirming the payment.");
      report("Checkout was closed. The order keeps its hold until its deadline.");
    } catch (error) {
      report(error.message);
    }
    button.disabled = false;
  }
  open();
  return [status, button];
}

export function waitOnScreen(step, { id, order }) {
  // When an old run is played again, its order has long since been answered.
  const open = order?.state === step.order_state;
  const moved = `${money(step.total, step.currency)} is held, not spent.`;
  if (step.order_state === "AWAITING_APPROVAL") {
    const card = newTab(`/inbox/${step.order_id}/`, "Answer it in the inbox");
    banner({ tone: "wait", headline: "Waiting for a person", moved }, open && card);
  } else {
    const checkout = open && offerCheckout(id);
    banner({ tone: "wait", headline: "Allowed: now pay", moved }, checkout);
  }
}
