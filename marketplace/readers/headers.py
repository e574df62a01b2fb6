"""The headers that merchants use, by format.

A field's names are separated by commas. Those after a ">" count only when no column has one of the
names before it. Case, accents, spaces and punctuation never matter.
"""

import re

_PLAIN = {
    "title": (
        "title, product title, product name, item name, item title, titel, produktname, "
        "artikelname, titre, nom du produit, titulo, nombre del producto, nome do produto, titolo, "
        "nama produk, наименование, 商品名, 商品名称 > name, nom, nombre, nome, naam, nazwa, "
        "bezeichnung, artikelbezeichnung, designation, libelle, название, 名称, नाम "
        "> product, item, article, artikel, produkt, produit, producto, produto, prodotto, товар, "
        "उत्पाद > item description, product description, description, particulars"
    ),
    "price": (
        "price, prices, unit price, item price, product price, price each, price per unit, "
        "regular price, selling price, sell price, sales price, net price, current price, "
        "final price, our price, your price, customer price, contract price, "
        "preis, verkaufspreis, einzelpreis, stückpreis, prix, "
        "prix unitaire, prix de vente, precio, precio unitario, precio de venta, preço, prezzo, "
        "prijs, pris, cena, harga, fiyat, цена, 価格, 价格, कीमत, मूल्य, "
        "case price, pack price, box price, carton price, price per case, price per pack, "
        "price per box, price per carton "
        "> retail price, list price, rate, unit rate > listenpreis, price per 100, price per 1000"
    ),
    "sale_price": (
        "sale price, special price, offer price, discounted price, discount price, promo price, "
        "promotional price, deal price, reduced price, clearance price, "
        "angebotspreis, sonderpreis, prix promo, precio de oferta"
    ),
    "sale_starts": (
        "sale starts, sale start, sale start date, sale from, special price from date, "
        "special from date, date sale price starts, sale price start date"
    ),
    "sale_ends": (
        "sale ends, sale end, sale end date, sale until, special price to date, "
        "special to date, date sale price ends, sale price end date"
    ),
    "sale_dates": "sale price effective date, sale dates",
    "floor_price": "floor price, price floor, minimum price, min price, lowest price > floor",
    "currency": "currency, currency code, price currency, währung, devise, moneda, moeda, valuta",
    "sku": (
        "sku, product sku, item sku, sku code, artikelnummer, artikelnr, артикул > item code, "
        "product code, item number, item no, part number, part no, product id, item id, asin "
        "> id, code, reference, ref, referencia, codigo"
    ),
    "description": (
        "description, product description, item description, long description, beschreibung, "
        "descripcion, descrição, descrizione, omschrijving, описание > short description, details"
    ),
    "category": (
        "category, product category, categories, kategorie, categorie, categoria, категория "
        "> product type > google product category > fb product category > type, department"
    ),
    "stock": (
        "stock, stock quantity, stock qty, stock level, inventory, inventory quantity, on hand, "
        "quantity available, available quantity, qty available, units in stock, bestand, "
        "lagerbestand, existencias, estoque, voorraad, quantity to sell on facebook "
        "> quantity, qty, menge, quantite, cantidad > in stock, available"
    ),
    "availability": "availability, stock status > in stock, available, is in stock",
    "published": (
        "published, active, enabled, product online, active 0/1 > status, visibility "
        "> is active, online, for sale, saleable, sellable, orderable, available for order, "
        "item status, product status, aktiv, actif, activo"
    ),
    "discontinued": (
        "discontinued, is discontinued, obsolete, eol, end of life, disabled, inactive, blocked, "
        "deleted, archived, withdrawn, not for sale, gesperrt"
    ),
    "min_quantity": (
        "min qty, min quantity, minimum qty, minimum quantity, minimal quantity, moq, min order, "
        "minimum order, min order qty, min order quantity, minimum order qty, min cart qty, "
        "minimum order quantity, from qty, qty from, from quantity, quantity from, break qty, "
        "qty break, quantity break, break quantity, tier qty, mindestmenge, mindestbestellmenge, "
        "mindestabnahme, ab menge, staffelmenge, quantité minimale, quantité minimum, "
        "cantidad mínima, pedido mínimo, quantidade mínima"
    ),
    "order_multiple": (
        "order multiple, order multiples, multiple, multiples, multiples of, sold in multiples of, "
        "order increment, qty increment, qty increments, quantity increment, bestellschritt"
    ),
    "price_unit": "price unit, pricing unit, price per, priced per, per, preiseinheit, pe",
    "pack": (
        "pack, pack size, pack qty, pack quantity, pack of, qty per pack, units per pack, vpe, "
        "verpackungseinheit, conditionnement > case pack, case size, case qty, units per case, "
        "qty per case, box qty, qty per box, carton qty"
    ),
    "unit": (
        "unit, uom, unit of measure, unit of sale, sales unit, selling unit, order unit, sold as, "
        "einheit, mengeneinheit, unité, unidad, unidade"
    ),
    "discount": (
        "discount, disc, discount percent, discount percentage, discount pct, discount rate, "
        "trade discount, your discount, percent off, rabatt, remise, descuento, desconto, sconto, "
        "korting"
    ),
    "discount_amount": "discount amount, amount off",
    "tax_rate": (
        "tax rate, tax percent, tax percentage, vat rate, vat percent, gst rate, gst percent, "
        "gst slab, mwst satz, steuersatz, taux de tva, taux tva > tax, vat, gst, sales tax, mwst, "
        "ust, tva, iva, btw > igst, igst rate"
    ),
    "taxable": "taxable, tax status",
}
FIELDS = tuple(_PLAIN)

_SHOPIFY = {
    "handle": "handle, url handle",
    "title": "title",
    "price": "variant price > price",
    "floor_price": _PLAIN["floor_price"],
    "currency": _PLAIN["currency"],
    "sku": "variant sku > sku",
    "description": "body html, body > description",
    "category": "type, product type, custom product type",
    "taxonomy": "product category, standardized product type > category",
    "stock": "variant inventory qty, variant inventory quantity, inventory quantity",
    "tracker": "variant inventory tracker, inventory tracker",
    "backorders": "variant inventory policy, inventory policy, continue selling when out of stock",
    "published": "published, published on online store",
    "status": "status",
    "taxable": "variant taxable, charge tax",
    **{f"option{n}_{part}": f"option{n} {part}" for n in (1, 2, 3) for part in ("name", "value")},
}

# WooCommerce exports in its user's language: here English, German, French, Spanish and Portuguese.
WOOCOMMERCE_OPTIONS = range(1, 31)
_WOOCOMMERCE = {
    "id": "id",
    "type": "type, typ, tipo",
    "parent": "parent, übergeordnetes produkt, superior, ascendente",
    "title": "name, nom, nombre, nome",
    "price": "regular price, regulärer preis, tarif régulier, precio normal > preço",
    "sale_price": "sale price, angebotspreis, tarif promo, precio rebajado, preço promocional",
    "sale_starts": (
        "date sale price starts, datum an dem angebotspreis beginnt, date de début de promo, "
        "día en que empieza el precio rebajado, data de preço promocional começa em"
    ),
    "sale_ends": (
        "date sale price ends, datum an dem angebotspreis endet, date de fin de promo, "
        "día en que termina el precio rebajado, data de preço promocional termina em"
    ),
    "floor_price": _PLAIN["floor_price"],
    "currency": _PLAIN["currency"],
    "sku": "sku, artikelnummer, ugs",
    "description": "description, beschreibung, descripción, descrição",
    "summary": (
        "short description, kurzbeschreibung, description courte, descripción corta, "
        "descrição curta"
    ),
    "category": "categories, kategorien, categorias",
    "stock": "stock, bestand, lager, inventario, estoque",
    "availability": "in stock, vorrätig, en stock, existencias, en inventario, em estoque",
    "backorders": (
        "backorders allowed, lieferrückstände erlaubt, "
        "autoriser les commandes de produits en rupture, "
        "permitir reservas de productos agotados, são permitidas encomendas"
    ),
    "published": "published, veröffentlicht, publié, publicado",
    "taxable": "tax status",
    **{
        f"option{n}_name": f"attribute {n} name, attribut {n} name, nom de l'attribut {n}, "
        f"nombre del atributo {n}, nome do atributo {n}"
        for n in WOOCOMMERCE_OPTIONS
    },
    **{
        f"option{n}_value": f"attribute {n} values, attribut {n} werte, valeurs de l'attribut {n}, "
        f"valores del atributo {n}, valores do atributo {n}"
        for n in WOOCOMMERCE_OPTIONS
    },
}
# Translations vary, so a translated export is read only if every field that sets a price is found.
WOOCOMMERCE_ESSENTIALS = (
    *("type", "parent", "title", "published"),
    *("price", "sale_price", "sale_starts", "sale_ends"),
)

HEADERS = {"shopify": _SHOPIFY, "woocommerce": _WOOCOMMERCE, "feed": _PLAIN, "plain": _PLAIN}

# Words that may follow the name of a price column without changing which column it is.
PRICE_QUALIFIERS = re.compile(
    "in|inc|incl|including|included|inkl|ex|exc|excl|excluding|excluded|exkl|zzgl|"
    "vat|gst|tax|mwst|ht|ttc"
)
# A column of the prices from some quantity on: `Price 50+`, `10-49`, `Preis ab 100`.
BREAK_PRICE = re.compile(
    r"(?:(?:unit )?(?:price|rate|preis|prix|precio|qty)\W*?)?"
    r"(?:(?:from|ab|dès|desde|@|>=|≥) ?([1-9]\d{0,5})|([1-9]\d{0,5}) ?(?:\+|[-\u2013] ?\d+))"
    r"(?: ?(?:pcs|units|stk|stück|price))?\W*",
    re.IGNORECASE,
)
MINOR_UNITS = re.compile(r"(?:^|_)(?:cents?|paise|pence|minor)(?:_|$)")

# Those below are matched against a header in lower snake case.
MAY_DATE_A_SALE = re.compile(
    r"(?=.*(?:sale|special|offer|promo|discount|deal|angebot|aktion))"
    r"(?:.*_)?(?:starts?|begins?|ends?|from|to|until|till|expir\w+|valid\w*|dates?|ab|bis)(?:_|$)"
    r"|(?:valid_(?:from|to|until|till)|(?:start|end)_date|gültig_(?:ab|bis))$"
)
# Buyers see attributes, so any doubt about a column that may reveal a margin keeps it out.
PRIVATE = re.compile(
    r"price|preis|prijs|cost(?!um)|wholesale|margin|profit|einkauf|kosten|цен[аы]|себестоим|原価|成本"
    r"|(?:^|_)(?:prix|precio|pre[cç]o|prezzo|cogs|markup|marge|co[uû]t|custo|ek|mrp|msrp|rrp|map"
    r"|discount|commission|rebate|supplier|internal|private|secret|confidential|notes?|comments?"
    r"|remarks?|reserve|lowest|buy|buying|purchase|landed|download|meta)(?:_|$)"
    r"|^(?:floor|min|minimum)(?:_(?:rate|amount|offer|bid|[a-z]{3}))?$"
)
BOOKKEEPING = re.compile(
    r"(?:^|_)(?:images?|img|video|url|link|seo|adwords|tax|taxable|fulfill?ment|fullfilment"
    r"|inventory|included|custom_label|custom_product|linked_to|unnamed)(?:_|$)"
    r"|^(?:id|index|s_?no|sr_no|position|is_featured|visibility_in_catalog|sold_individually"
    r"|allow_customer_reviews|low_stock_amount|grouped_products|upsells|cross_sells|button_text"
    r"|shipping|shipping_class|attribute_\d+_\w+|(?:variant_)?(?:requires_shipping|weight_unit\w*))$"
)
# The patterns above know WooCommerce's own columns in English only. Of translated ones, these show.
TRANSLATED_ATTRIBUTES = re.compile(
    r".*_(?:k?g|lbs|oz|[cm]?m|in|yd)|gtin_.*|tags|schlagwörter|étiquettes|etiquetas"
    r"|brands|marken|marques|marcas"
)
