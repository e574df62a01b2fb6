"""Checkout.js, replaced at the network layer by one that asks the test what the payer does."""

CHECKOUT_URL = "https://checkout.razorpay.com/v1/checkout.js"
_SCRIPT = """
window.Razorpay = class {
  constructor(options) { this.options = options; }
  on(event, listener) { this[event] = listener; }
  async open() {
    const { handler, modal, ...options } = this.options;
    const result = await window.payerActs(options);
    if (result === null) modal.ondismiss();
    else if (result.error) this["payment.failed"](result);
    else handler(result);
  }
};
"""


def replace_checkout(page, payer):
    """`payer` gets Checkout's options, and returns a confirmation, an error or None to close."""
    page.expose_function("payerActs", payer)
    page.route(
        CHECKOUT_URL, lambda route: route.fulfill(body=_SCRIPT, content_type="text/javascript")
    )
