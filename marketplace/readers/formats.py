"""What each shop's export means by its rows. Every function completes the drafts in place."""

import re
from collections.abc import Callable, Iterable

from marketplace.readers.headers import PRIVATE, WOOCOMMERCE_OPTIONS
from marketplace.readers.layout import Layout
from marketplace.readers.text import attribute_name, flag_of, is_no, is_set, quoted, squeezed
from marketplace.readers.values import Draft

_UNPUBLISHED = "The product is not published."
_SHOPIFY_OPTIONS = (1, 2, 3)
_SHOPIFY_SHARED = (
    *("title", "description", "category", "taxonomy", "published", "status"),
    *(f"option{n}_name" for n in _SHOPIFY_OPTIONS),
)
_WOOCOMMERCE_SHARED = ("title", "description", "summary", "category")
_OF_ONE_VARIANT = re.compile("barcode|gtin|mpn|grams")
_TOTAL = re.compile(r"(?:grand |sub-? ?)?totals?:?|sum|summe|gesamt", re.IGNORECASE)


def _plain(drafts: list[Draft], layout: Layout) -> None:
    two_is_off = squeezed(layout.header("published")) == "productonline"  # Magento
    for draft in drafts:
        own = ("sku", draft["sku"]) if draft["sku"] else ("title", draft["title"])
        draft.identity = draft.identity or own
        if is_no(draft["published"]) or (two_is_off and flag_of(draft["published"]) == "2"):
            draft.skip = draft.skip or _UNPUBLISHED
        elif is_set(draft["discontinued"]):
            draft.skip = (
                draft.skip or f"The row is marked as {quoted(layout.header('discontinued'))}."
            )
        elif not draft["sku"] and _TOTAL.fullmatch(draft["title"]):
            draft.skip = "The row is a total, not a product."
    _skip_store_views(drafts)


def _skip_store_views(drafts: list[Draft]) -> None:
    """Magento follows a product with a row for each store that words or prices it differently."""
    products = {draft["sku"] for draft in drafts if "store_view_code" not in draft.attributes}
    for draft in drafts:
        if "store_view_code" in draft.attributes and draft["sku"] in products:
            draft.skip = "The row is one store's view of another row, not a product."


def _shopify(drafts: list[Draft], layout: Layout) -> None:
    """The row of a handle that has the title describes the product; the others add variants."""
    products = {draft["handle"]: draft for draft in reversed(drafts) if draft["title"]}
    for draft in drafts:
        options = [draft[f"option{n}_value"] for n in _SHOPIFY_OPTIONS]
        is_variant = any((draft["title"], draft["price"], draft["sku"], *options))
        if draft["handle"] and draft["handle"] in products:
            _inherit(draft, products[draft["handle"]], _SHOPIFY_SHARED)
        draft.identity = ("handle", draft["handle"] or draft["title"], *options)
        if not is_variant:
            draft.identity, draft.skip = (), "The row only adds an image."
        elif is_no(draft["published"]) or is_no(draft["status"]):
            draft.skip = draft.skip or _UNPUBLISHED
        draft.fields["category"] = draft["category"] or draft["taxonomy"]
        untracked = "tracker" in layout.fields and not draft["tracker"]
        if untracked or draft["backorders"].lower() in ("continue", "true"):
            draft.fields["stock"] = ""
    for draft in drafts:
        if draft["option1_value"].lower() != "default title":
            draft.attributes |= _options(draft, _SHOPIFY_OPTIONS)


def _woocommerce(drafts: list[Draft], layout: Layout) -> None:
    """A variation names its parent by SKU or as `id:12`, and may stand before it in the file."""
    parents = {key: draft for draft in drafts for key in (draft["sku"], f"id:{draft['id']}") if key}
    options = [n for n in WOOCOMMERCE_OPTIONS if f"option{n}_name" in layout.fields]
    for draft in drafts:
        draft.attributes |= _options(draft, options)
    for draft in drafts:
        parent = parents.get(draft["parent"], draft)
        _inherit(draft, parent, _WOOCOMMERCE_SHARED)
        name = next((name for name in ("id", "sku") if draft[name]), "title")
        draft.identity = (name, draft[name])
        draft.skip = draft.skip or _woocommerce_skip(draft, parent)
        draft.fields["description"] = draft["description"] or draft["summary"]
        draft.fields["category"] = re.split(r"(?<!\\),", draft["category"])[0].replace("\\,", ",")
        if draft["stock"].lower() == "parent":
            draft.fields["stock"] = "" if parent is draft else parent["stock"]
        if draft["backorders"].lower() in ("1", "notify", "true", "yes"):
            draft.fields["stock"] = ""


def _woocommerce_skip(draft: Draft, parent: Draft) -> str:
    types = set(re.findall(r"\w+", draft["type"].lower()))
    if types & {"variable", "grouped"}:
        return "The row is a parent of other rows, not a product."
    if "external" in types:
        return "The product is external: it is sold on another site."
    flags = (draft["published"].lstrip("'"), parent["published"].lstrip("'"))
    return _UNPUBLISHED if any(is_no(flag) or flag_of(flag) == "2" for flag in flags) else ""


def _inherit(draft: Draft, parent: Draft, fields: Iterable[str]) -> None:
    if parent is draft:
        return
    for name in fields:
        if parent[name] and not draft[name]:
            draft.fields[name] = parent[name]
    for name, value in parent.attributes.items():
        if not _OF_ONE_VARIANT.search(name):
            draft.attributes.setdefault(name, value)


def _options(draft: Draft, numbers: Iterable[int]) -> dict[str, str]:
    pairs = ((attribute_name(draft[f"option{n}_name"]), draft[f"option{n}_value"]) for n in numbers)
    return {name: value for name, value in pairs if name and value and not PRIVATE.search(name)}


COMPLETE: dict[str, Callable[[list[Draft], Layout], None]] = {
    "shopify": _shopify,
    "woocommerce": _woocommerce,
    "feed": _plain,
    "plain": _plain,
}
