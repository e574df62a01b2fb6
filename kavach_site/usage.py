"""`kavach --help`, read from the commands' source so that nothing heavy is imported."""

import ast
import textwrap
from pathlib import Path

from kavach_site import APPS

_ROOT = Path(__file__).resolve().parent.parent
_FROM_DJANGO = {
    "check": "Look for an unsafe or incomplete set-up; add --deploy for production.",
    "migrate": "Create or upgrade the tables in PostgreSQL.",
}


def _summary(source: Path) -> str:
    """The first paragraph of the command's `help`, or else of its docstring."""
    module = ast.parse(source.read_bytes())
    text = ast.get_docstring(module) or ""
    for command in module.body:
        if isinstance(command, ast.ClassDef) and command.name == "Command":
            text = ast.get_docstring(command) or text
            for statement in command.body:
                match statement:
                    case ast.Assign([ast.Name("help")], ast.Constant(str() as stated)):
                        text = stated
    return " ".join(text.strip().partition("\n\n")[0].split())


def usage() -> str:
    summaries = _FROM_DJANGO | {
        source.stem: _summary(source)
        for app in APPS
        for source in (_ROOT / app / "management" / "commands").glob("[!_]*.py")
    }
    rows = (
        textwrap.fill(f"  {name:<16}{summary}", width=100, subsequent_indent=" " * 18)
        for name, summary in sorted(summaries.items())
    )
    return "\n".join(
        [
            "Usage: kavach COMMAND [OPTIONS]\n",
            "Let AI agents buy things safely. Start with `kavach serve` or `kavach demo`.\n",
            "Commands:",
            *rows,
            "\n`kavach COMMAND --help` explains one. Django's other commands work too.",
        ]
    )
