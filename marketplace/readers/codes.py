"""`Item` or `Article` heads a column of names in one list, and of codes in the next."""

import re
from dataclasses import replace

from marketplace.readers.layout import Layout
from marketplace.readers.text import squeezed
from marketplace.readers.values import Column, Draft

_EITHER = re.compile("product|item|article|artikel|produkt|produit|producto|produto|prodotto")
_CODE = re.compile(r"(?=\D*\d)[A-Z\d][A-Z\d./_-]{0,39}")


def codes_as_skus(drafts: list[Draft], layout: Layout) -> Layout:
    """Where the titles are codes, the description names the product. Changes the drafts too."""
    header = layout.header("title")
    if "description" not in layout.fields or not _EITHER.fullmatch(squeezed(header)):
        return layout
    titles = [draft["title"] for draft in drafts if draft["title"] and draft["description"]]
    codes = sum(_CODE.fullmatch(title) is not None for title in titles)
    if "#" not in header and codes * 2 <= len(titles):
        return layout
    fields, columns = dict(layout.fields), list(layout.columns)
    code_at, fields["title"] = fields["title"], fields.pop("description")
    is_sku = fields.setdefault("sku", code_at) == code_at
    columns[code_at] = Column(header, "field", "sku") if is_sku else Column(header, "ignored")
    columns[fields["title"]] = Column(layout.header("description"), "field", "title")
    for draft in drafts:
        code = draft["title"]
        draft.fields["title"] = draft.fields.pop("description", code)
        if is_sku and code and draft["title"] != code:
            # As if the code were the title, so that a product imported that way is corrected.
            draft.identity, draft.fields["sku"] = ("title", code), code
    return replace(layout, fields=fields, columns=columns)
