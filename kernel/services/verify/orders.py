"""Every order replays, and no order has gone from under its events."""

from collections.abc import Iterator

from pydantic import ValidationError

from kernel.formats.trust import Trust
from kernel.replay.checks import record_findings
from kernel.replay.dossier import OrderRecord
from kernel.services.dossiers import orders_with_tokens, records_read
from kernel.services.verify import Advance
from kernel.services.verify.tail import Tail, among, narrowed
from kernel.store.reading import pages, unreadable
from kernel.store.sql import fetch

_WITHOUT_ROW = """
    SELECT chain FROM kernel_event e WHERE chain {among} AND seq = 1 AND chain LIKE %s
    AND NOT EXISTS (
        SELECT 1 FROM kernel_order o
        JOIN kernel_mandate m ON m.id = o.mandate_id JOIN kernel_quote q ON q.id = o.quote_id
        WHERE o.id = SUBSTR(e.chain, 7)
    ) ORDER BY id LIMIT 100"""


def order_faults(trust: Trust, advance: Advance, tail: Tail | None) -> Iterator[str]:
    for condition, chains in among(tail.chains if tail else None):
        for (chain,) in fetch(_WITHOUT_ROW.format(among=condition), [*chains, "order:%"]):
            order_id = chain.removeprefix("order:")
            yield f"Order {order_id} has events, but it or its terms are missing."
    orders = orders_with_tokens()
    for page in map(list, narrowed(orders, "pk", tail.ids("order"))) if tail else pages(orders):
        for order, fields in zip(page, records_read(page), strict=True):
            try:
                problems = [each.problem for each in record_findings(OrderRecord(**fields), trust)]
            except ValidationError as error:
                problems = [unreadable(error)]
            yield from (f"Order {order.id}: {problem}" for problem in dict.fromkeys(problems))
        advance(len(page))
