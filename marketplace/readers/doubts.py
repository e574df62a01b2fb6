"""Headers that suggest a column bears on the sale, and the cells that would bear them out."""

import re
from collections.abc import Callable
from typing import NamedTuple

from marketplace.readers.stock import is_none_left
from marketplace.readers.text import attribute_name, is_set, with_word


class Doubt(NamedTuple):
    header: re.Pattern[str]  # searched for in lower snake case
    matters: Callable[[str], bool]
    effect: str
    # A shop's own codes mean nothing outside it, so there is no answer to ask for.
    asks: bool = True


def _is_figure(cell: str) -> bool:
    """`2.50`, `EUR 2,50` or `5%`, and neither zero nor a sentence."""
    return re.fullmatch(r"\D{0,4}[0.,]*[1-9][\d.,' +/-]*\D{0,12}", cell[:60]) is not None


def _is_above_one(cell: str) -> bool:
    return _is_figure(cell) and not re.fullmatch(r"1(?:[.,]0+)?", cell)


_TAX = "tax|vat|[csi]?gst|utgst|hst|pst|mwst|ust|tva|iva|btw"
_HARMLESS = with_word(
    "use_config|enable|weight|days?|time|cycle|width|height|length|size|hsn|sac|stock|cost_price"
    "|(?:vat|gst|tax)_(?:no|number)"
)
_DOUBTS = (
    Doubt(
        with_word(rf"(?:{_TAX})_(?:class|code|rules?|category|group)|steuerklasse"),
        lambda cell: is_set(cell) and cell.lower() not in ("parent", "standard", "taxable goods"),
        "names kinds of tax, not rates; a product with no rate of its own takes the seller's",
        asks=False,
    ),
    Doubt(
        re.compile(rf"^(?:{_TAX})_(?:included|inclusive|incl)$|^(?:price_)?includes_(?:{_TAX})$"),
        is_set,
        "may say whether the price includes tax",
    ),
    Doubt(
        with_word(
            r"surcharges?|\w*zuschlag|deposit|pfand|fees?|levy|cess|excise|ecotax|freight|fracht"
            r"|(?:import|customs)_duty|rebate|discounts?|disc_\d|\w*rabatt\w*|remise|descuento"
            r"|(?:shipping|delivery|handling|setup|core|packing|extra)_(?:costs?|charges?|price)"
            r"|versandkosten|(?:tier|break|bulk|volume|qty|quantity)(?:_\d+)?_prices?|price_breaks?"
            r"|price_tier|staffel\w*|(?:price|preis)_?\d+|multiplier|net_(?:rate|amount)"
            rf"|^(?:duty|shipping|postage|carriage)$|^(?:{_TAX})(?:_(?:rate|percent|amount|\d+))?$"
        ),
        _is_figure,
        "may change what is paid",
    ),
    Doubt(
        with_word(
            r"moq|min(?:imum|imal)?_(?:order|qty|quantity|purchase|buy)|mindest(?:bestell|ab)\w+"
            r"|order_multiples?|(?:qty|quantity)_(?:breaks?|range|step)|(?:break|tier)_(?:qty|quantity)"
        ),
        _is_above_one,
        "may say how many must be ordered",
    ),
    Doubt(
        re.compile(
            r"^(?:prices?_)?(?:valid|effective|available|gültig)_(?:from|to|until|till|thru|ab|bis)$"
            r"|^(?:effective_date|price_expir\w+|validity)$"
        ),
        is_set,
        "may say when the price counts",
    ),
    Doubt(
        with_word("discontinued|obsolete|eol|end_of_life|sold_out|out_of_stock$"),
        is_set,
        "may take rows off sale",
    ),
    Doubt(
        re.compile(
            r"(?:^|_)(?:status|availability|lifecycle|published|for_sale|sal?e?able|orderable)$"
            r"|^(?:is_)?(?:active|enabled|online|available|in_stock)$|^available_for_order"
        ),
        is_none_left,
        "may take rows off sale",
    ),
)


def doubt_about(header: str) -> Doubt | None:
    name = attribute_name(header)
    if _HARMLESS.search(name):
        return None
    return next((doubt for doubt in _DOUBTS if doubt.header.search(name)), None)
