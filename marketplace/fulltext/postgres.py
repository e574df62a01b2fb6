"""Generated tsvector columns under GIN indexes."""

from marketplace.fulltext.base import AtLeast, Hit, Index, Match, Scope
from marketplace.fulltext.words import ACCENTS, MAX_INDEXED_TEXT, UNSPACED


def _vector(source: str) -> str:
    """`words.fold` in SQL."""
    raw = f"left({source}, {MAX_INDEXED_TEXT})"
    text = f"regexp_replace(normalize({raw}, NFKD), '{ACCENTS}', '', 'g')"
    text = f"replace(replace(lower(normalize({text}, NFC)), 'ß', 'ss'), 'ς', U&'\\03C3')"
    text = f"regexp_replace({text}, '{UNSPACED}', ' \\& ', 'g')"
    text = f"CASE WHEN octet_length({raw}) = length({raw}) THEN {raw} ELSE {text} END"
    # The parser would keep paths, hosts, tags and signed numbers whole, as in `8 GB/512`.
    for joiner in "/.-+<&@~":
        text = f"replace({text}, '{joiner}', ' ')"
    return f"to_tsvector('kavach_words', {text})"


def _may_be(text: str, gaps: str, gap: str) -> str:
    """`plain_name` or `plain_value` in SQL. It cannot fold beyond ASCII, so such text passes."""
    plain = f"regexp_replace(lower(btrim({text}) COLLATE \"C\"), '{gaps}', '{gap}', 'g')"
    return f"({plain} = %s OR {text} ~ '[^ -~]')"


_ALL_TEXT = (
    "title || ' ' || sku || ' ' || category || ' '"
    " || jsonb_path_query_array(attributes, '$.*')::text || ' ' || description"
)
_COLUMNS = {"title_words": _vector("title"), "all_words": _vector(_ALL_TEXT)}
# Without the SELECT, a prepared statement parses and stems the words again for every row.
_WORDS = "(SELECT to_tsquery('kavach_words', %s))"


class PostgresIndex(Index):
    has_attribute = (
        "SELECT 1 FROM jsonb_each_text(p.attributes) a"
        f" WHERE {_may_be('a.key', '[ _-]+', '_')} AND {_may_be('a.value', ' +', ' ')}"
    )
    is_checked = "p.checked_attributes ? a.key"
    create = (
        # English stemming without the stop list, which would lose "down jacket" and "can opener".
        "CREATE TEXT SEARCH DICTIONARY kavach_stems (TEMPLATE = snowball, LANGUAGE = english)",
        "CREATE TEXT SEARCH CONFIGURATION kavach_words (COPY = english)",
        "ALTER TEXT SEARCH CONFIGURATION kavach_words"
        " ALTER MAPPING REPLACE english_stem WITH kavach_stems",
        *(
            f"ALTER TABLE marketplace_product"
            f" ADD {column} tsvector GENERATED ALWAYS AS ({vector}) STORED"
            for column, vector in _COLUMNS.items()
        ),
        *(
            f"CREATE INDEX marketplace_product_{column} ON marketplace_product USING gin ({column})"
            for column in _COLUMNS
        ),
    )
    drop = (
        *(
            f"ALTER TABLE IF EXISTS marketplace_product DROP IF EXISTS {column}"
            for column in _COLUMNS
        ),
        "DROP TEXT SEARCH CONFIGURATION IF EXISTS kavach_words",
        "DROP TEXT SEARCH DICTIONARY IF EXISTS kavach_stems",
    )

    def is_installed(self) -> bool:
        return all(
            self.run("SELECT to_regclass(%s)", [f"marketplace_product_{column}"])[0][0]
            for column in _COLUMNS
        )

    def tidy(self) -> None:
        for column in _COLUMNS:
            self.run(f"SELECT gin_clean_pending_list('marketplace_product_{column}')")
        self.run("ANALYZE marketplace_product")

    def matching(self, match: Match, scope: Scope, limit: int) -> list[Hit]:
        if match.title and match.anywhere:
            # The index would list every title that has any one word. Unless the matches are many
            # and few have such a title, it is quicker to look at theirs.
            where, params = self._where_matching(Match(anywhere=match.anywhere), scope)
            rows = self.run(
                f"SELECT {self.HIT}, p.title_words @@ {_WORDS}"
                f" FROM marketplace_product p WHERE {where} LIMIT %s",
                [_tsquery(match.title), *params, 2 * limit],
            )
            hits = [Hit(*row[:-1]) for row in rows if row[-1]]
            if len(hits) >= limit or len(rows) < 2 * limit:
                return hits[:limit]
        where, params = self._where_matching(match, scope)
        rows = self.run(
            f"SELECT {self.HIT} FROM marketplace_product p WHERE {where} LIMIT %s", [*params, limit]
        )
        return [Hit(*row) for row in rows]

    def _where_matching(self, match: Match, scope: Scope) -> tuple[str, list[str]]:
        where, params = self.where(scope)
        for column, wanted in (("title_words", match.title), ("all_words", match.anywhere)):
            if wanted:
                where += f" AND p.{column} @@ {_WORDS}"
                params.append(_tsquery(wanted))
        return where, params

    def reviews_with(self, word: str, product_id: str) -> list[int]:
        rows = self.run(
            "SELECT id FROM marketplace_review"
            f" WHERE product_id = %s AND {_vector('text')} @@ {_WORDS}",
            [product_id, _tsquery(AtLeast(1, [word]))],
        )
        return [review_id for (review_id,) in rows]


def _tsquery(wanted: AtLeast) -> str:
    return wanted.written("'", " & ", " | ")
