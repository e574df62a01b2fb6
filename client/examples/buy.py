"""Buy the best match, wait for a person if one is asked, and check the receipt.

    KAVACH_API_KEY=kva_... python buy.py "desk lamp" ticket-4711

Run it again with the same reference, even after a crash, and it finds the same order.
"""

import sys

from kavach_client import Kavach, KavachError, Order


def place(kavach: Kavach, query: str, reference: str) -> Order:
    if not (mandates := kavach.mandates()):
        sys.exit("This agent has no mandate.")
    errand = kavach.start_errand(mandates[0].id, goal=query)
    if not (products := kavach.search(errand.id, query)):
        sys.exit("Nothing within the mandate matches.")
    return kavach.order(kavach.quote(errand.id, products[0]), idempotency_key=reference)


def main(query: str, reference: str) -> None:
    with Kavach() as kavach:
        order = kavach.find_order(reference) or place(kavach, query, reference)
        if not order.final:
            print(order.summary, flush=True)
            order = kavach.wait(order.id)
        if not order.paid:
            sys.exit(order.summary)
        print(order.summary, f"The receipt for {kavach.verify_receipt(order).order} is genuine.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (KavachError, ValueError) as error:
        sys.exit(str(error))
