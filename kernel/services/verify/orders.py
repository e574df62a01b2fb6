"""Every order replays, and no order has gone from under its events."""

from collections.abc import Iterator

from pydantic import ValidationError

from kernel.formats.trust import Trust
from kernel.replay.checks import record_findings
from kernel.replay.dossier import OrderRecord
from kernel.services.dossiers import orders_with_tokens, records_read
from kernel.services.verify import Advance
from kernel.store.reading import pages, unreadable
from kernel.store.sql import fetch

_WITHOUT_ROW = """
    SELECT chain FROM kernel_event e WHERE seq = 1 AND chain LIKE %s AND NOT EXISTS (
        SELECT 1 FROM kernel_order o
        JOIN kernel_mandate m ON m.id = o.mandate_id JOIN kernel_quote q ON q.id = o.quote_id
        WHERE o.id = SUBSTR(e.chain, 7)
    ) ORDER BY id LIMIT 100"""


def order_faults(trust: Trust, advance: Advance) -> Iterator[str]:
    for (chain,) in fetch(_WITHOUT_ROW, ["order:%"]):
        yield f"Order {chain.removeprefix('order:')} has events, but it or its terms are missing."
    for page in pages(orders_with_tokens()):
        for order, fields in zip(page, records_read(page), strict=True):
            try:
                problems = [each.problem for each in record_findings(OrderRecord(**fields), trust)]
            except ValidationError as error:
                problems = [unreadable(error)]
            yield from (f"Order {order.id}: {problem}" for problem in dict.fromkeys(problems))
        advance(len(page))
