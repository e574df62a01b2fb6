"""What a supplier's list says beside the price: the unit, the minimum, the discount and the tax."""

import re
from collections.abc import Sequence
from decimal import Decimal

from marketplace.bounds import MAX_QUANTITY
from marketplace.readers.layout import Layout, break_quantity
from marketplace.readers.table import Number
from marketplace.readers.text import MAX_LABEL, attribute_name, is_no, is_set, quoted, with_word
from marketplace.readers.values import CatalogFileError, Draft, ReadOptions, SkipRowError

_SAYS_PERCENT = with_word("percent|percentage|pct|rate|slab|satz|steuersatz|taux")
_BEFORE_DISCOUNT = with_word("list|listenpreis|gross|regular|retail|original|mrp|msrp|rrp|uvp")
_AFTER_DISCOUNT = with_word("your|our|final|selling|sale|offer|discounted|contract|customer|net")
_OF_TAX = r"(?:$|(?:_of)?(?:_\d+)?_(?:tax|taxes|vat|gst|mwst|ust|tva|iva|btw))"
_WITH_TAX = with_word(f"(?:inc|incl|including|inclusive|inkl|with){_OF_TAX}|included|ttc|brutto.*")
_WITHOUT_TAX = with_word(
    f"(?:ex|exc|excl|excluding|exclusive|exkl|zzgl|plus|without|before){_OF_TAX}"
    "|excluded|ht|netto.*"
)
_OF_ONE = with_word("unit|each|piece|einzelpreis|stückpreis|unitaire|unitario")
_CONTAINER = re.compile("case|carton|box|pack")
_OUTER = re.compile("case|carton|box")
_PER = re.compile(r"(?:^|_)(?:per|pro|je)_(\d+(?:_[a-z]+)?|kg|lb|m|metre|meter|litre|liter|dozen)$")

_NOTHING = re.compile("exempt|exempted|nil|nil rated|zero|zero rated|net", re.IGNORECASE)
_PERCENT = re.compile(r"(\d{1,3}(?:[.,]\d{1,15})?) ?(%?)(?: off)?", re.IGNORECASE)
# 50, 50+, from 50, 50 pcs, 50-499 and 1,000
_COUNT = re.compile(
    r"(?:(?:from|ab|per|>=|≥) ?)?([1-9]\d{0,2}(?:[,.'\s]\d{3})+|\d{1,9})(?:[.,]0+)?"
    r"(?: ?(?:\+|(?:[-\u2013]|to) ?[\d,.]+))?(?: ?[^\W\d]+\.?)?",
    re.IGNORECASE,
)


class Conditions:
    """Settles what each column means for the whole file, then reads each row."""

    def __init__(self, drafts: Sequence[Draft], layout: Layout, options: ReadOptions) -> None:
        self.layout, self.options = layout, options
        self.drafts = [draft for draft in drafts if not draft.skip]
        self.notes: list[str] = []
        self.price_header = price = attribute_name(layout.header("price"))
        self.price_includes_tax = (
            True if _WITH_TAX.search(price) else False if _WITHOUT_TAX.search(price) else None
        )
        self.least = break_quantity(layout.header("price")) or 1
        self.pack_is_priced = bool(_CONTAINER.search(price)) or not (
            _OF_ONE.search(price) or _OUTER.search(attribute_name(layout.header("pack")))
        )
        self.per = per[1].replace("_", " ") if (per := _PER.search(price)) else ""
        for field in ("discount", "discount_amount"):
            self._settle_discount(field)
        self.scales = {field: self._scale(field) for field in ("discount", "tax_rate")}
        counts = layout.break_fields or {"stock", "min_quantity", "order_multiple"} & {
            *layout.fields
        }
        if counts and any(self.pieces(draft) > 1 for draft in self.drafts):
            self.notes.append(
                "Where a price is for several pieces, the file's quantities were read as pieces "
                "and turned into those units."
            )

    def discount(self, draft: Draft) -> Decimal:
        return self._percent("discount", draft) or Decimal(0)

    def tax_rate(self, draft: Draft) -> Decimal | None:
        """None leaves it to the seller's terms."""
        if is_no(draft["taxable"]) or draft["taxable"].lower() in ("none", "shipping", "exempt"):
            return Decimal(0)
        return self._percent("tax_rate", draft)

    def min_quantity(self, draft: Draft) -> int:
        return self.in_units(draft, max(_count("min_quantity", draft), self.least))

    def order_multiple(self, draft: Draft) -> int:
        return self.in_units(draft, _count("order_multiple", draft))

    def pieces(self, draft: Draft) -> int:
        """How many the price is for."""
        match = _COUNT.fullmatch(draft["price_unit"] or self.per)
        return max(int(re.sub(r"\D", "", match[1])), 1) if match else 1

    def in_units(self, draft: Draft, pieces: int) -> int:
        return -(-pieces // self.pieces(draft))

    def unit(self, draft: Draft) -> str:
        per, unit, pack = draft["price_unit"] or self.per, draft["unit"], draft["pack"]
        if (pieces := self.pieces(draft)) > 1 and not per[-1].isalpha():
            return f"{pieces} {unit or 'pieces'}"[:MAX_LABEL]
        if per and (pieces > 1 or not _COUNT.fullmatch(per)):
            return per.removeprefix("per ")[:MAX_LABEL]
        if pack in ("", "1") or not self.pack_is_priced:
            return unit
        if container := _CONTAINER.search(f"{self.price_header} {unit.lower()}"):
            return f"{container[0]} of {pack}"[:MAX_LABEL]
        # Beside a unit such as `kg`, the price may be for either. Both show as attributes.
        return "" if unit else f"pack of {pack}"[:MAX_LABEL]

    def _settle_discount(self, field: str) -> None:
        """A list price is before its discount, a net price after, and a bare `Price` either."""
        if field in self.options.columns or not self._has_figures(field):
            return
        if _BEFORE_DISCOUNT.search(self.price_header):
            return
        header, price = quoted(self.layout.header(field)), quoted(self.layout.header("price"))
        others = (
            attribute_name(each.header) for each in self.layout.columns if each.use == "private"
        )
        if not (
            _AFTER_DISCOUNT.search(self.price_header) or any(map(_BEFORE_DISCOUNT.search, others))
        ):
            raise self.layout.question(
                f"The column {header} may or may not be taken off {price} already. Take it off "
                "with --column discount=HEADER or discount_amount=HEADER, for a percentage or an "
                "amount, or leave it out with --ignore."
            )
        self.notes.append(
            f"{price} was read as already less {header}; if it is not, use --column {field}=HEADER."
        )
        for draft in self.drafts:
            draft.fields.pop(field, None)

    def _has_figures(self, field: str) -> bool:
        return any(re.search("[1-9]", draft[field]) for draft in self.drafts)

    def _scale(self, field: str) -> int:
        """100 where the column holds fractions, as a workbook keeps cells that it shows as 18%."""
        header = self.layout.header(field)
        bare = {
            draft[field]: Decimal(match[1].replace(",", "."))
            for draft in (self.drafts if header else ())
            if (match := _PERCENT.fullmatch(draft[field])) and not match[2]
        }
        if not any(bare.values()):
            return 1
        said = "%" in header or _SAYS_PERCENT.search(attribute_name(header))
        if not said and field not in self.options.columns:
            raise self.layout.question(
                f"The column {quoted(header)} may hold percentages or amounts. Say that they are "
                f"percentages with --column {field}=HEADER, or leave it out with --ignore."
            )
        if max(bare.values()) >= 1:
            return 1
        if all(isinstance(cell, Number) for cell in bare):
            self.notes.append(f"In {quoted(header)}, a cell that holds 0.18 was read as 18%.")
            return 100
        cell = max(bare, key=bare.__getitem__)
        raise CatalogFileError(
            "ambiguous_percentages",
            f"{quoted(cell)} in the column {quoted(header)} could be {bare[cell]}% or "
            f"{(bare[cell] * 100).normalize():f}%. Write the column with % signs.",
        )

    def _percent(self, field: str, draft: Draft) -> Decimal | None:
        cell = draft[field]
        if match := _PERCENT.fullmatch(cell):
            percent = Decimal(match[1].replace(",", ".")) * (1 if match[2] else self.scales[field])
            if percent <= 100 and percent == round(percent, 4):
                return round(percent, 4)
        elif _NOTHING.fullmatch(cell) or is_no(cell):
            return Decimal(0)
        elif not is_set(cell):
            return None
        raise SkipRowError(
            f"The {field.replace('_', ' ')} {quoted(cell)} is not a percentage from 0 to 100."
        )


def _count(field: str, draft: Draft) -> int:
    cell = draft[field]
    if not is_set(cell):
        return 1
    match = _COUNT.fullmatch(cell)
    if match and not (isinstance(cell, Number) and "." in cell):
        # 1.000 is how a database writes one, and how Germans write a thousand.
        if re.fullmatch(r"\d+\.000", cell):
            raise SkipRowError(
                f"The quantity {quoted(cell)} is ambiguous; write it without a point."
            )
        if (count := int(re.sub(r"\D", "", match[1]))) <= MAX_QUANTITY:
            return max(count, 1)
    raise SkipRowError(
        f"The {field.replace('_', ' ')} {quoted(cell)} is not a whole number "
        f"up to {MAX_QUANTITY:,}."
    )
