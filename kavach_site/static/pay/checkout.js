// Opens Razorpay Checkout for an order's `payment` and hands the result to Kavach.
// The page that imports this must be served through `kavach_site.pages.razorpay_checkout.allow_checkout`.

const CHECKOUT_SCRIPT = "https://checkout.razorpay.com/v1/checkout.js";

function loadCheckout() {
  if (window.Razorpay) return Promise.resolve();
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = CHECKOUT_SCRIPT;
    script.addEventListener("load", resolve);
    script.addEventListener("error", () => {
      script.remove();
      reject(new Error("Razorpay Checkout could not be loaded. Nothing was paid."));
    });
    document.head.append(script);
  });
}

function collect(payment, timeout, onAttemptFailed) {
  return new Promise((resolve) => {
    const checkout = new window.Razorpay({
      key: payment.key_id,
      order_id: payment.order_id,
      amount: payment.amount,
      currency: payment.currency,
      name: payment.name,
      description: payment.description,
      timeout,
      handler: resolve,
      modal: { ondismiss: () => resolve(null) },
    });
    // Checkout stays open after a failure, and the payer may try again.
    checkout.on("payment.failed", ({ error }) => onAttemptFailed(error.description));
    checkout.open();
  });
}

async function confirmPayment(url, { razorpay_order_id, razorpay_payment_id, razorpay_signature }) {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ razorpay_order_id, razorpay_payment_id, razorpay_signature }),
    });
    const reply = await response.json();
    if (reply.state) return reply;
  } catch {
    // Reported below, like any other reply that is not an order.
  }
  throw new Error("The payment is not confirmed yet. Do not pay again: Kavach will ask Razorpay.");
}

/**
 * Resolves to the order as it then stands, or to null if the payer closed Checkout.
 * Rejects with an Error whose message is meant for the payer. Checkout closes at `deadline`,
 * which is in milliseconds on this browser's clock.
 */
export async function pay(payment, options = {}) {
  const { onAttemptFailed = () => {}, deadline = Date.parse(payment.pay_by) } = options;
  await loadCheckout();
  const seconds = Math.floor((deadline - Date.now()) / 1000);
  if (seconds < 1) throw new Error("The time to pay is over.");
  const result = await collect(payment, seconds, onAttemptFailed);
  return result && confirmPayment(payment.confirm_url, result);
}
