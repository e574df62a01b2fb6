import { pay } from "./checkout.js";

const payment = JSON.parse(document.getElementById("payment").textContent);
const button = document.getElementById("pay");
const statusLine = document.getElementById("status");
// From the server's count, since the payer's clock may be wrong.
const deadline = Date.now() + 1000 * Number(button.dataset.secondsLeft);

function say(text) {
  statusLine.textContent = text;
}

button.addEventListener("click", async () => {
  button.disabled = true;
  say("Waiting for Razorpay…");
  try {
    const order = await pay(payment, {
      deadline,
      onAttemptFailed: (why) => say(`That try failed: ${why}`),
    });
    if (order === null) {
      say("Checkout was closed before the order was paid.");
      button.disabled = false;
    } else if (order.final) {
      window.location.reload();
    } else {
      say("Razorpay has not confirmed it yet. Do not pay again: reload this page in a minute.");
    }
  } catch (error) {
    say(error.message);
    // Once Checkout has loaded, an error comes after a payment, which must not be made twice.
    button.disabled = Boolean(window.Razorpay);
  }
});
