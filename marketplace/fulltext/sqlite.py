"""FTS5 tables, kept current by triggers."""

from collections.abc import Sequence

from marketplace.fulltext.base import AtLeast, Hit, Index, Match, Scope

# Without M*, vowel signs would split the words of Indic scripts.
_TOKENIZER = """tokenize = "porter unicode61 remove_diacritics 0 categories 'L* N* M*'" """
_MAX_SCOPE_TERMS = 50
_PRODUCT_TEXT = ("id", "seller_id", "title", "sku", "category", "description", "attributes")


def _add_product(row: str, source: str = "") -> list[str]:
    """FTS5 needs an integer key, and a table's implicit rowid can change in a VACUUM."""
    return [
        f"INSERT INTO marketplace_product_doc (product_id) SELECT {row}.id {source}",
        f"""INSERT INTO marketplace_product_fts (rowid, title, body, seller, category)
            SELECT (SELECT doc FROM marketplace_product_doc WHERE product_id = {row}.id),
                kavach_fold({row}.title),
                kavach_fold({row}.sku || ' ' || {row}.category || ' '
                    || coalesce((SELECT group_concat(value, ' ')
                                 FROM json_each({row}.attributes)), '')
                    || ' ' || {row}.description),
                hex({row}.seller_id), hex({row}.category) {source}""",
    ]


def _add_review(row: str, source: str = "") -> list[str]:
    return [
        f"""INSERT INTO marketplace_review_fts (rowid, body, product)
            SELECT {row}.id, kavach_fold({row}.text), hex({row}.product_id) {source}"""
    ]


_REMOVE_PRODUCT = [
    """DELETE FROM marketplace_product_fts
       WHERE rowid = (SELECT doc FROM marketplace_product_doc WHERE product_id = old.id)""",
    "DELETE FROM marketplace_product_doc WHERE product_id = old.id",
]
_REMOVE_REVIEW = ["DELETE FROM marketplace_review_fts WHERE rowid = old.id"]
_TEXT_CHANGED = " OR ".join(f"old.{column} IS NOT new.{column}" for column in _PRODUCT_TEXT)

_TRIGGERS = {
    "marketplace_product_added": ("INSERT ON marketplace_product", _add_product("new")),
    "marketplace_product_removed": ("DELETE ON marketplace_product", _REMOVE_PRODUCT),
    "marketplace_product_changed": (
        f"UPDATE OF {', '.join(_PRODUCT_TEXT)} ON marketplace_product WHEN {_TEXT_CHANGED}",
        _REMOVE_PRODUCT + _add_product("new"),
    ),
    "marketplace_review_added": ("INSERT ON marketplace_review", _add_review("new")),
    "marketplace_review_removed": ("DELETE ON marketplace_review", _REMOVE_REVIEW),
    "marketplace_review_changed": (
        "UPDATE ON marketplace_review",
        _REMOVE_REVIEW + _add_review("new"),
    ),
}
_TABLES = {
    "marketplace_product_doc": "TABLE {} (doc INTEGER PRIMARY KEY, product_id TEXT UNIQUE)",
    "marketplace_product_fts": (
        f"VIRTUAL TABLE {{}} USING fts5(title, body, seller, category, {_TOKENIZER})"
    ),
    "marketplace_review_fts": f"VIRTUAL TABLE {{}} USING fts5(body, product, {_TOKENIZER})",
}


class SqliteIndex(Index):
    has_attribute = (
        "SELECT 1 FROM json_each(p.attributes) a"
        " WHERE kavach_plain_name(a.key) = %s AND kavach_plain_value(a.value) = %s"
    )
    is_checked = "a.key IN (SELECT value FROM json_each(p.checked_attributes))"
    create = (
        *(f"CREATE {definition.format(name)}" for name, definition in _TABLES.items()),
        *_add_product("p", "FROM marketplace_product p ORDER BY p.id"),
        *_add_review("r", "FROM marketplace_review r"),
        *(
            f"CREATE TRIGGER {name} AFTER {event} BEGIN {'; '.join(steps)}; END"
            for name, (event, steps) in _TRIGGERS.items()
        ),
    )
    drop = (
        *(f"DROP TRIGGER IF EXISTS {name}" for name in _TRIGGERS),
        *(f"DROP TABLE IF EXISTS {name}" for name in _TABLES),
    )

    def is_installed(self) -> bool:
        names = {name for (name,) in self.run("SELECT name FROM sqlite_master")}
        return names >= {*_TRIGGERS, *_TABLES}

    def tidy(self) -> None:
        self.run(
            "INSERT INTO marketplace_product_fts (marketplace_product_fts) VALUES ('optimize')"
        )

    def matching(self, match: Match, scope: Scope, limit: int) -> list[Hit]:
        terms = [
            *_in_columns("title", match.title),
            *_in_columns("title body", match.anywhere),
            # Naming the scope to the index as well lets it leap over other sellers' matches.
            *_in_columns("seller", _as_hex(scope.seller_ids)),
            *_in_columns("category", _as_hex(scope.categories)),
        ]
        where, params = self.where(scope)
        source = "marketplace_product p"
        if terms:
            # CROSS JOIN fixes the order of the loops, with the index outermost.
            source = (
                "marketplace_product_fts(%s) f"
                " CROSS JOIN marketplace_product_doc d ON d.doc = f.rowid"
                " CROSS JOIN marketplace_product p ON p.id = d.product_id"
            )
            params.insert(0, " AND ".join(terms))
        rows = self.run(f"SELECT {self.HIT} FROM {source} WHERE {where} LIMIT %s", [*params, limit])
        return [Hit(*row) for row in rows]

    def reviews_with(self, word: str, product_id: str) -> list[int]:
        terms = _in_columns("body", AtLeast(1, [word]))
        terms += _in_columns("product", _as_hex([product_id]))
        rows = self.run("SELECT rowid FROM marketplace_review_fts(%s)", [" AND ".join(terms)])
        return [review_id for (review_id,) in rows]


def _in_columns(columns: str, wanted: AtLeast | None) -> list[str]:
    return [f"{{{columns}}}: " + wanted.written('"', " AND ", " OR ")] if wanted else []


def _as_hex(values: Sequence[str]) -> AtLeast | None:
    if not 0 < len(values) <= _MAX_SCOPE_TERMS or not all(values):
        return None
    return AtLeast(1, [value.encode().hex() for value in values])
