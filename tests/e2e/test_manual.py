"""The manual's links lead somewhere, and the README leads to every page."""

import re
import subprocess
from collections import Counter
from urllib.parse import unquote

import pytest
from harness import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))
DOCUMENTS = [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES]
DOCUMENTS += sorted((ROOT / "examples").rglob("*.md"))


def prose(path):
    """The text outside fenced blocks."""
    return re.sub(r"^ *(`{3,}).*?^ *\1$", "", path.read_text(), flags=re.M | re.S)


def anchors(path):
    """As GitHub makes them from the headings. One that repeats gets a number."""
    seen = Counter()
    for heading in re.findall(r"^#+ +(.*?) *$", prose(path), re.M):
        words = re.sub(r"\]\([^)]*\)", "", heading).lower()
        anchor = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def relative_links(path):
    text = re.sub(r"(`+).+?\1", "code", prose(path), flags=re.S)
    targets = re.findall(r"\]\(([^)\s]+)[^)]*\)", text)
    return [unquote(target) for target in targets if not re.match(r"[a-z]+:", target)]


def resolves(link, origin):
    name, _, anchor = link.partition("#")
    target = origin.parent / name if name else origin
    if not target.exists():
        return False
    return not anchor or target.suffix != ".md" or anchor in anchors(target)


@pytest.mark.parametrize("path", DOCUMENTS, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_link_and_anchor_resolves(path):
    broken = [link for link in relative_links(path) if not resolves(link, path)]
    assert not broken, " ".join(broken)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_every_page_that_a_tracked_file_names_exists():
    # The checkout may be another user's. A page of some other site's docs has a slash before it.
    git = ["git", "-c", f"safe.directory={ROOT}", "grep", "-I", "--line-number", "docs/"]
    lines = subprocess.check_output(git, cwd=ROOT, text=True, errors="replace").splitlines()
    broken = [
        line
        for line in lines
        for link in re.findall(r"(?<![\w-]/)\bdocs/[\w-]+\.md(?:#[\w-]+)?", line.split(":", 2)[-1])
        if not resolves(link, ROOT / "README.md")
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(ROOT / "README.md")}
    assert [page.name for page in PAGES if page not in linked] == []
