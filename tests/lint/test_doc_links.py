"""Every relative link in the README, the changelog and the manual leads to a file and a heading."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_every_link_resolves():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
    assert not [(page.name, link) for page in pages for link in broken_links(page)]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.*?\]\((docs/.+?)\)", prose(ROOT / "README.md"), re.M))
    assert listed == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The user's page\n[a](#the-users-page) [b](page.md#the-users-page) [c](https://host/x)\n"
        "[d](gone.md) [e](page.md#comment)\n```sh\n# comment\n```\n"
    )
    assert list(broken_links(page)) == ["gone.md", "page.md#comment"]
