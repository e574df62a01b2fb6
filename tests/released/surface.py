"""What a program can depend on, read alike from the release and from today's code.

A surface maps each thing (a route's body, a command, a function) to its parts (fields, flags,
arguments), and each part to what a caller must know: `required`, and its `position`.
"""

import inspect
import pkgutil
import re
from functools import cached_property
from importlib import import_module

import typer.main
from django.apps import apps
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.db.models import Model
from django.test import Client
from django.urls import URLResolver, get_resolver

APPS = ("kavach_site", "kernel", "agents", "approvals", "marketplace")
PACKAGES = ("kernel.services", "kernel.orders", "kernel.firewall", "kavach_client")
ENTRY_POINTS = (
    "kavach_site.asgi:application",
    "kavach_site.celery:app",
    "kavach_site.cli:main",
    "kavach_site.settings:INSTALLED_APPS",
)


def surface(names, *, api_key):
    """`names` are looked up, not found, so a function may move if its old path still imports."""
    http = Client(SERVER_NAME="127.0.0.1", headers={"Authorization": f"Bearer {api_key}"})
    return dict(
        [*_routes(http), *_tools(http), *_commands(), *_pages(), *_settings(), *_tasks()]
        + [(f"python {name}", parts) for name in names if (parts := _python(name)) is not None]
    )


def breaks(released, today):
    """A sentence for each change that would stop a program written against `released`."""
    for thing, parts in released.items():
        if thing not in today:
            yield f"{thing} is gone"
            continue
        for name in parts.keys() - today[thing].keys():
            yield f"{thing}: {name} is gone"
        for name, now in today[thing].items():
            before = parts.get(name, {})
            if now.get("required") and not before.get("required"):
                yield f"{thing}: {name} is now required"
            if "position" in before and before["position"] != now.get("position"):
                yield f"{thing}: {name} has moved"


def python_names():
    """The import path of each public function, class, method and model."""
    found = {name: pkgutil.resolve_name(name) for name in ENTRY_POINTS}
    for model in apps.get_models():
        if model._meta.app_label in APPS:
            found[f"{model._meta.app_label}.models:{model.__name__}"] = model
    for package in map(import_module, PACKAGES):
        inside = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        for module in [package, *(import_module(each.name) for each in inside)]:
            for name, value in vars(module).items():
                own = callable(value) and getattr(value, "__module__", "") == module.__name__
                if name in getattr(module, "__all__", ()) or (own and name[0] != "_"):
                    found[f"{module.__name__}:{name}"] = value
    kinds = (type(python_names), classmethod, staticmethod, property, cached_property)
    members = [
        f"{path}.{name}"
        for path, value in found.items()
        if inspect.isclass(value)
        for name, member in vars(value).items()
        if name[0] != "_" and isinstance(member, kinds)
    ]
    return [*found, *members]


def _part(*, required=False, position=None):
    return ({"required": True} if required else {}) | (
        {} if position is None else {"position": position}
    )


def _python(name):
    try:
        value = pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return None
    if inspect.isclass(value) and issubclass(value, Model):
        return {field.name: _part(required=_needed(field)) for field in value._meta.get_fields()}
    if name in ENTRY_POINTS or not callable(value):
        return {}
    try:
        arguments = inspect.signature(value).parameters.values()
    except ValueError:  # an exception or a TypedDict, which has a built-in's constructor
        return {key: {} for key in inspect.get_annotations(value)}
    return {
        each.name: _part(
            required=each.default is each.empty
            and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD),
            position=position if each.kind <= each.POSITIONAL_OR_KEYWORD else None,
        )
        for position, each in enumerate(arguments)
    }


def _needed(field):
    """Whether `objects.create` fails without it."""
    if not field.concrete or field.many_to_many or field.null or field.blank:
        return False
    return field.get_default() is None and not field.has_db_default()


def _routes(http):
    document = http.get("/v1/openapi.json").json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            parameters = {
                f"{each['in']} {each['name']}": _part(required=each.get("required"))
                for each in operation.get("parameters", ())
            }
            yield route, {f"operation {operation.get('operationId')}": {}, **parameters}
            for body in operation.get("requestBody", {}).get("content", {}).values():
                yield from _fields(f"{route} body", body["schema"], document, sent=True)
            for status, reply in operation["responses"].items():
                content = _resolved(reply, document).get("content", {})
                schema = {"anyOf": [each.get("schema", {}) for each in content.values()]}
                yield from _fields(f"{route} {status}", schema, document, sent=False)


def _tools(http):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    accept = {"Accept": "application/json, text/event-stream"}
    listing = http.post("/mcp", request, "application/json", headers=accept).json()
    for tool in listing["result"]["tools"]:
        schema = tool["inputSchema"]
        yield from _fields(f"tool {tool['name']}", schema, schema, sent=True)


def _fields(thing, schema, document, *, sent):
    """A JSON value's types, choices and fields. Each nested object is a thing of its own."""
    parts = {}
    for name, variant in _variants(schema, document):
        parts[name] = {}
        for field, inner in variant.get("properties", {}).items():
            parts[field] = _part(required=sent and field in variant.get("required", ()))
            for kind, nested in _variants(inner, document):
                parts[f"{field} {kind}"] = {}
                if "properties" in nested:
                    yield from _fields(f"{thing} {field}", nested, document, sent=sent)
    yield thing, parts


def _variants(schema, document, prefix="as"):
    schema = _resolved(schema, document)
    for option in schema.get("anyOf", schema.get("oneOf", ())):
        yield from _variants(option, document, prefix)
    for choice in schema.get("enum", ()):
        yield f"{prefix} {choice!r}", {}
    if "items" in schema:
        yield from _variants(schema["items"], document, f"{prefix} array of")
    elif "type" in schema:
        yield f"{prefix} {schema['type']}", schema


def _resolved(node, document):
    if "$ref" not in node:
        return node
    for step in node["$ref"].split("/")[1:]:
        document = document[step]
    return document


def _commands():
    for name, app in get_commands().items():
        if app.partition(".")[0] in APPS:
            command = typer.main.get_command(load_command_class(app, name).typer_app)
            yield from _command(f"command {name}", command)


def _command(thing, command):
    parts = {}
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for position, each in enumerate(arguments, start=1):
        parts[f"argument {position}"] = _part(required=each.required)
    for each in command.params:
        if each not in arguments and not each.hidden:
            for flag in (*each.opts, *each.secondary_opts):
                parts[flag if each.is_flag else f"{flag} VALUE"] = _part(required=each.required)
    yield thing, parts
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _command(f"{thing} {name}", subcommand)


def _pages():
    """The addresses that are neither the API's nor the console's."""

    def addresses(patterns, prefix=""):
        for each in patterns:
            address = prefix + re.sub(r"<.*?>", "*", str(each.pattern))
            if not isinstance(each, URLResolver):
                yield address
            elif address not in ("admin/", "v1/"):
                yield from addresses(each.url_patterns, address)

    yield "pages", {address: {} for address in addresses(get_resolver().url_patterns)}


def _settings():
    fields = import_module("kavach_site.settings.env").Environment.model_fields
    yield "environment", {name: _part(required=each.is_required()) for name, each in fields.items()}
    ours = [name for name in dir(settings) if name in fields or name.startswith("KAVACH_")]
    yield "settings", {name: {} for name in ours}


def _tasks():
    app = import_module("kavach_site.celery").app
    app.loader.import_default_modules()
    for name, task in app.tasks.items():
        if task.__module__.partition(".")[0] in APPS:
            arguments = inspect.signature(task.run).parameters.values()
            parts = {
                each.name: _part(required=each.default is each.empty, position=position)
                for position, each in enumerate(arguments)
            }
            yield f"task {name}", parts
