"""Finding products and reviews.

Scoring every match would take longer the larger the catalog. Instead the index is asked a ladder
of yes-or-no questions, from "is this the whole title?" down to "is any word anywhere?", and the
search stops as soon as it has enough. The ladder is the same on both databases.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from math import comb
from typing import Any, NamedTuple

from marketplace.fulltext import current_index
from marketplace.fulltext.attributes import Required
from marketplace.fulltext.base import AtLeast, Hit, Index, Match, Scope
from marketplace.fulltext.words import query_words
from marketplace.models import Product, Review

# How many equally good matches are compared with one another at first.
_WINDOW = 400
_PAGE = 100
_MAX_GROUPS = 36
# Written out, since the ORM takes longer to compile it than the database to run it.
_COLUMNS = ", ".join(field.attname for field in Product._meta.concrete_fields)
_PRODUCTS = f"SELECT {_COLUMNS} FROM marketplace_product WHERE id IN ({{}})"

Rung = Callable[[int], list[Hit]]


class Found(NamedTuple):
    product: Product
    # It lacks some of the query's words.
    weak: bool


def product_search(**terms: Any) -> list[Product]:
    """The products of `product_matches`."""
    return [each.product for each in product_matches(**terms)]


def product_matches(
    *,
    query: str,
    currency: str,
    sandbox: bool,
    seller_ids: Collection[str] = (),
    categories: Collection[str] = (),
    required: Sequence[Required] = (),
    category_checked: bool = False,
    limit: int,
    keep: Callable[[Product], bool] | None = None,
) -> list[Found]:
    """Up to `limit` listed products that `keep` accepts, best first. An empty query lists.

    Each product that `keep` turns down was loaded for nothing, so say all you can in the others.
    """
    index = current_index()
    scope = _scope(index, currency, sandbox, seller_ids, categories)
    if scope is None:
        return []
    scope = replace(scope, required=required, category_checked=category_checked)
    seen: set[str] = set()
    ranked = (
        (product_id, weak)
        for ladder, weak in ((_every_word, False), (_some_words, True))
        for product_id in _ranked_ids(ladder(index, query.strip(), scope), seen)
    )
    found = (each for each in _load(ranked, limit) if keep is None or keep(each.product))
    return list(islice(found, limit))


def review_search(*, product: Product, query: str = "", limit: int) -> list[Review]:
    """Reviews with more and rarer words of the query come first, then verified, then newer."""
    index = current_index()
    relevance: dict[int, float] = defaultdict(float)
    for word in query_words(query):
        review_ids = index.reviews_with(word, product.pk)
        for review_id in review_ids:
            relevance[review_id] += 1 + 1 / (1 + len(review_ids))
    ids = product.reviews.order_by("-verified", "-id").values_list("id", flat=True)
    best = sorted(ids, key=lambda review_id: -relevance[review_id])[:limit]
    reviews = product.reviews.in_bulk(best)
    return [reviews[review_id] for review_id in best if review_id in reviews]


def _scope(
    index: Index,
    currency: str,
    sandbox: bool,
    seller_ids: Collection[str],
    categories: Collection[str],
) -> Scope | None:
    """None when nothing can match."""
    known_sellers = index.sellers(sandbox, seller_ids)
    wanted = {name.strip().casefold() for name in categories}
    spellings = [name for name in index.categories() if name.casefold() in wanted] if wanted else []
    if not known_sellers or (wanted and not spellings):
        return None
    return Scope(currency, known_sellers, spellings)


def _every_word(index: Index, query: str, scope: Scope) -> Iterator[Rung]:
    if not query:
        yield partial(index.matching, Match(), scope)
        return
    if query.isprintable():
        yield partial(index.named, query, scope)
    if words := query_words(query):
        yield from (partial(index.matching, each, scope) for each in _at_least(len(words), words))


def _some_words(index: Index, query: str, scope: Scope) -> Iterator[Rung]:
    words = query_words(query)
    if len(words) < 2:
        return
    frequency = {
        word: len(index.matching(Match(anywhere=AtLeast(1, [word])), scope, _WINDOW))
        for word in words
    }
    found = sorted(filter(frequency.get, words), key=frequency.__getitem__)
    matches: list[Match] = []
    for count in range(min(len(found), len(words) - 1), 1, -1):
        matches += _at_least(count, _rarest(found, count))
    matches += [Match(title=AtLeast(1, [word])) for word in found]
    matches += [Match(anywhere=AtLeast(1, [word])) for word in found]
    yield from (partial(index.matching, each, scope) for each in matches)


def _at_least(count: int, words: Sequence[str]) -> Iterator[Match]:
    enough = AtLeast(count, words)
    yield Match(title=enough)
    if count > 1:
        yield Match(title=AtLeast(1, words), anywhere=enough)
    yield Match(anywhere=enough)


def _rarest(words: Sequence[str], count: int) -> Sequence[str]:
    """Leave out the commonest words until there are few enough ways to choose `count` of them."""
    while comb(len(words), count) > _MAX_GROUPS:
        words = words[:-1]
    return words


def _ranked_ids(ladder: Iterator[Rung], seen: set[str]) -> Iterator[str]:
    """A rung's window widens for as long as the caller wants more and the rung has more."""
    for rung in ladder:
        window = _WINDOW
        while True:
            hits = rung(window)
            fresh = [hit.product_id for hit in sorted(hits) if hit.product_id not in seen]
            seen.update(fresh)
            yield from fresh
            if len(hits) < window:
                break
            window *= 8


def _load(ranked: Iterator[tuple[str, bool]], wanted: int) -> Iterator[Found]:
    """At first no more than are wanted, since most searches keep all that they load."""
    size = wanted
    while page := dict(islice(ranked, size)):
        rows = Product.objects.raw(_PRODUCTS.format(", ".join(["%s"] * len(page))), list(page))
        products = {product.id: product for product in rows}
        yield from (Found(products[id], weak) for id, weak in page.items() if id in products)
        size = _PAGE
