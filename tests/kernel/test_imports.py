"""import-linter sees Django as one package, so it cannot keep the admin alone out of the kernel."""

import ast
from pathlib import Path

import kernel


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)


def test_the_kernel_does_not_import_djangos_admin():
    names = {name for path in Path(kernel.__file__).parent.rglob("*.py") for name in imported(path)}
    assert "django.db.models" in names
    assert not [name for name in names if name.startswith("django.contrib.admin")]
