"""A column that may change what is paid, or what is on sale, is never left out in silence."""

import re
from collections.abc import Sequence

from marketplace.readers.doubts import doubt_about
from marketplace.readers.layout import Layout
from marketplace.readers.text import attribute_name, quoted, squeezed, with_word
from marketplace.readers.values import Draft, ReadOptions

_STOCK_OR_BREAK = ("quantity", "qty", "menge", "quantite", "cantidad")
_LIST_PRICE = with_word("list|listenpreis|retail")
_BUYERS_PRICE = re.compile(
    r"(?:trade|dealer|reseller|distributor|wholesale|partner|agreed|your|nett?o?)"
    r"(?:price|cost|preis)?"
)


def check_columns(drafts: Sequence[Draft], layout: Layout, options: ReadOptions) -> list[str]:
    """Stop and ask about such columns. Those of a shop's known format only get a note each."""
    on_sale = [draft for draft in drafts if not draft.skip]
    notes, questions = [], []
    for name, at in layout.doubtful.items():
        header = layout.columns[at].header
        doubt = doubt_about(header)
        found = (draft for draft in on_sale if doubt and draft[name] and doubt.matters(draft[name]))
        if doubt and (draft := next(found, None)):
            fault = (
                f"The column {quoted(header)} ({quoted(draft[name])} in row {draft.row}) "
                f"{doubt.effect}."
            )
            if doubt.asks and layout.format == "plain":
                questions.append(fault)
            else:
                notes.append(f"{fault} It was not applied.")
    if questions:
        raise layout.question(
            f"{' '.join(questions[:5])} Name its field with --column FIELD=HEADER, work it into "
            "the file's prices and rows, or leave it out with --ignore."
        )
    if "price" not in options.columns:
        _check_list_price(layout, options)
    if "stock" not in options.columns and "min_quantity" not in layout.fields:
        _check_quantity(on_sale, layout)
    return notes


def _check_list_price(layout: Layout, options: ReadOptions) -> None:
    """Beside a list price, a trade price is either what we pay or the seller's own cost."""
    price, ignored = layout.header("price"), set(map(squeezed, options.ignore))
    for column in layout.columns if _LIST_PRICE.search(attribute_name(price)) else ():
        name = squeezed(column.header)
        if column.use != "field" and name not in ignored and _BUYERS_PRICE.fullmatch(name):
            raise layout.question(
                f"The price could be {quoted(price)} or {quoted(column.header)}; "
                "choose with --column price=HEADER."
            )


def _check_quantity(drafts: Sequence[Draft], layout: Layout) -> None:
    """Read as stock, a column of quantity breaks would sell one unit at the price for 500."""
    header = layout.header("stock")
    if squeezed(header) not in _STOCK_OR_BREAK:
        return
    seen: dict[object, Draft] = {}
    for draft in drafts:
        first = seen.setdefault((draft.identity, draft["title"], *draft.attributes.items()), draft)
        if draft["title"] and first["stock"] != draft["stock"] and first["price"] != draft["price"]:
            raise layout.question(
                f"Rows {first.row} and {draft.row} price one product at two quantities. Say what "
                f"{quoted(header)} is with --column min_quantity=HEADER or stock=HEADER."
            )
