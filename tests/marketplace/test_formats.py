import pytest

from tests.marketplace.reading import read, reasons, refusal, values

OLD_SHOPIFY = (
    "Handle,Title,Body (HTML),Vendor,Type,Published,Option1 Name,Option1 Value,"
    "Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,"
    "Variant Compare At Price,Cost per item,Image Src,Status"
)
CURRENT_SHOPIFY = (
    "URL handle,Title,Description,Vendor,Type,Published on online store,Option1 name,Option1 value,"
    "Inventory tracker,Inventory quantity,Continue selling when out of stock,Price,"
    "Compare-at price,Cost per item,Product image URL,Status"
)
SHOPIFY_ROWS = """
pot,Clay Pot,<p>Salt &amp; sand</p><style>p{}</style><p>Fired</p>,Kiln,Garden,TRUE,Size,S,\
shopify,4,deny,9.5,12,3,,active
pot,,,,,,,M,shopify,0,continue,12,,4,,
pot,,,,,,,,,,,,,,pot.jpg,
bowl,Bowl,,,,TRUE,Title,Default Title,,0,deny,750,,,,active
cup,Cup,,,,TRUE,Size,S,,,,5,,,,draft
cup,,,,,,,M,,,,6,,,,
"""


@pytest.mark.parametrize("header", [OLD_SHOPIFY, CURRENT_SHOPIFY])
def test_shopify_variants_inherit_from_their_product(header):
    catalog = read(header + SHOPIFY_ROWS)
    assert values(catalog, "title", "price", "stock", "category", "attributes") == [
        ("Clay Pot", 950, 4, "Garden", {"vendor": "Kiln", "size": "S"}),
        ("Clay Pot", 1200, None, "Garden", {"vendor": "Kiln", "size": "M"}),
        ("Bowl", 75000, None, "", {}),
    ]
    assert catalog.items[1].description == "Salt & sand\nFired"
    assert reasons(catalog) == {
        4: "The row only adds an image.",
        6: "The product is not published.",
        7: "The product is not published.",
    }


def test_inherited_text_counts_towards_the_size_limit(monkeypatch):
    monkeypatch.setattr("marketplace.readers.catalog.MAX_UNPACKED_BYTES", 5_000)
    content = f"Handle,Title,Body,Variant Price\npot,Pot,{'x' * 1000},5\n" + "pot,,,6\n" * 9
    assert "over the limit" in refusal(content)


def test_woocommerce_sells_variations_but_no_parent_or_external_product():
    catalog = read(
        "ID,Type,SKU,Name,Published,In stock?,Stock,Sale price,Regular price,Categories,Parent,"
        "Attribute 1 name,Attribute 1 value(s)\n"
        "2,variation,,Tee - Red,1,1,parent,8,10,,id:1,Color,Red\n"
        '1,variable,tee,Tee,1,1,7,,,"Clothing > Tees, Sale",,Color,"Red, Blue"\n'
        '3,"simple, virtual",song,Song,1,0,,,2,Music,,,\n'
        "4,external,flag,Flag,1,1,,,11,,,,\n"
        "5,variable,cap,Cap,'-1,1,,,,,,,\n"
        "6,variation,,Cap - Red,1,1,,,9,,cap,Color,Red\n"
        "7,simple,gift,Gift,1,1,,0,9,,,,\n"
    )
    assert values(catalog, "title", "price", "stock", "category", "attributes") == [
        ("Tee - Red", 800, 7, "Clothing > Tees", {"color": "Red"}),
        ("Song", 200, 0, "Music", {}),
    ]
    causes = {3: "parent", 5: "external", 6: "parent", 7: "not published", 8: "zero"}
    assert all(cause in reasons(catalog)[row] for row, cause in causes.items())


TRANSLATED_WOOCOMMERCE = [
    'ID,Typ,Name,Veröffentlicht,"Datum, an dem Angebotspreis beginnt","Datum, an dem Angebotspreis '
    'endet",Vorrätig?,Bestand,Gewicht (kg),Hinweis zum Kauf,Angebotspreis,Regulärer Preis,'
    "Übergeordnetes Produkt,Attribut 1 Name,Attribut 1 Wert(e)",
    "ID,Type,Nom,Publié,Date de début de promo,Date de fin de promo,En stock ?,Stock,Poids (kg),"
    "Note de commande,Tarif promo,Tarif régulier,Parent,Nom de l’attribut 1,"
    "Valeur(s) de l’attribut 1",
    "ID,Tipo,Nombre,Publicado,Día en que empieza el precio rebajado,Día en que termina el precio "
    "rebajado,¿Existencias?,Inventario,Peso (kg),Nota de compra,Precio rebajado,Precio normal,"
    "Superior,Nombre del atributo 1,Valor(es) del atributo 1",
    "ID,Tipo,Nome,Publicado,Data de preço promocional começa em,Data de preço promocional termina "
    "em,Em estoque?,Estoque,Peso (kg),Observação de compra,Preço promocional,Preço,Ascendente,"
    "Nome do atributo 1,Valores do atributo 1",
]


@pytest.mark.parametrize("header", TRANSLATED_WOOCOMMERCE)
def test_woocommerce_is_read_in_other_languages(header):
    catalog = read(
        f"{header}\n"
        "1,variable,Tee,1,,,1,7,2,For buyers only,,,,Size,S\n"
        '2,variation,,1,,,1,parent,,,"8,50",10,id:1,Size,S\n'
        "3,simple,Cap,1,,2020-01-31,0,,,,5,9,,,\n"
        "4,simple,Draft,-1,,,1,,,,,9,,,\n"
    )
    assert values(catalog, "title", "price", "stock") == [("Tee", 850, 7), ("Cap", 900, 0)]
    assert sorted(catalog.items[0].attributes.values()) == ["2", "S"]


def test_woocommerce_in_an_unknown_language_is_not_read_as_a_plain_table():
    rest = "," * 35
    content = f"ID,Tipo,Nome,Pubblicato,Prezzo{rest}\n1,simple,Bozza,-1,9{rest}"
    assert "WooCommerce export" in refusal(content)


def test_woocommerce_without_its_names_does_not_take_descriptions_for_titles():
    content = "ID,Type,Description,Date sale price ends,Regular price,Parent\n1,simple,Soft,,9,"
    assert "title=HEADER" in refusal(content)


def test_a_feed_gives_its_own_currency_and_sale_window():
    catalog = read(
        "id\ttitle\tlink\tavailability\tprice\tsale_price\tsale_price_effective_date\t"
        "cost_of_goods_sold\tbrand\n"
        '1\t55" TV\tx\tin_stock\t500 GBP\t450 GBP\t2030-06-01T00:00Z/2030-07-01T00:00Z\t9\tA\n'
        "2\tRadio\tx\tout of stock\t50.00 GBP\t45.00 GBP\t2020-06-01T00:00-0800/2020-07-01\t9\tB\n",
        currency="",
    )
    assert catalog.format == "feed"
    assert values(catalog, "title", "price", "currency", "stock", "attributes") == [
        ('55" TV', 45000, "GBP", None, {"brand": "A"}),
        ("Radio", 5000, "GBP", 0, {"brand": "B"}),
    ]
    assert "import again" in catalog.notes[0]
