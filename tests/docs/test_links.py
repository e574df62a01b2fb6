"""Every page and heading that the manual or the source names is there."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "client" / "README.md", *MANUAL]
SOURCE = {".py", ".html", ".txt", ".js", ".toml", ".yaml", ".example", ".md", ""}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(link, start):
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    return target.exists() and (not anchor or anchor in anchors(target))


def source_files():
    for folder, folders, names in os.walk(ROOT):
        folders[:] = [name for name in folders if name[0] not in "._" and name != "build"]
        yield from (Path(folder, name) for name in names if Path(name).suffix in SOURCE)


def test_every_link_in_the_manual_leads_somewhere():
    found = [(link, page) for page in PAGES for link in links(page)]
    assert found
    assert [each for each in found if not leads_somewhere(*each)] == []


def test_every_page_that_the_source_names_is_there():
    found = [
        (link, file)
        for file in source_files()
        for link in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", file.read_text(errors="ignore"))
    ]
    assert found
    assert [each for each in found if not leads_somewhere(each[0], ROOT / "README.md")] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} <= set(links(ROOT / "README.md"))
