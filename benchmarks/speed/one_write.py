"""The product's routes, and ahead of them one that only inserts a row."""

from django.db import connection
from django.http import HttpRequest
from django.urls import path
from ninja import NinjaAPI, Schema

from kavach_site import urls

api = NinjaAPI(urls_namespace="baseline")


class Note(Schema):
    text: str


def table_create() -> None:
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE baseline_note (text TEXT)")


@api.post("/notes", response={201: Note})
def write(request: HttpRequest, note: Note) -> Note:
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO baseline_note VALUES (%s)", [note.text])
    return note


urlpatterns = [path("baseline/", api.urls), *urls.urlpatterns]
