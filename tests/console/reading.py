"""Reading the console's replies as a person or a spreadsheet would."""

import csv
import io

from bs4 import BeautifulSoup


def soup(response):
    assert response.status_code == 200
    return BeautifulSoup(response.content, "html.parser")


def words(response):
    return " ".join(soup(response).select_one("#main").get_text(" ").split())


def filled_in(response):
    """What the page's form sends if nothing is touched."""
    data = {}
    for field in soup(response).select(".k-form input, .k-form textarea"):
        if field.get("type") != "checkbox" or field.has_attr("checked"):
            default = "on" if field.get("type") == "checkbox" else field.text.removeprefix("\n")
            data.setdefault(field["name"], []).append(field.get("value", default))
    for select in soup(response).select(".k-form select"):
        data[select["name"]] = [(select.select_one("[selected]") or select.option)["value"]]
    return data


def errors(response):
    return {name: " ".join(found) for name, found in response.context["form"].errors.items()}


def listed(response):
    return list(response.context["cl"].result_list)


def sheet(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline="")))
