"""The manual's pages, as HTML. They are made from the repository's own README.md and docs/."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class Page:
    """One page of the manual.

    `search_text` is its Markdown in the form that `searchable` gives. `links` are the addresses of its links and
    pictures, and `anchors` are the names by which a link can point to its headings.
    """

    path: Path
    title: str
    html: str
    search_text: str
    links: list[str]
    anchors: list[str]

    def target(self, link: str) -> Path | None:
        """Returns the file that a link on this page leads to, or None for an address on the web."""
        address = urlsplit(link)
        if address.scheme:
            return None
        if not address.path:  # The link is to a heading of this page.
            return self.path
        return (self.path.parent / unquote(address.path)).resolve()


def searchable(text: str) -> str:
    """Returns text in a form for searching, in which case and line breaks make no difference."""
    return " ".join(text.casefold().split())


def front_page() -> Path:
    """Returns the path of the README. It lies beside `resources`, in a checkout and (by setup.py) once installed."""
    return Path(str(files("meibodesk.resources"))).resolve().parent / "README.md"


def pages() -> list[Page]:
    """Returns the front page, and then the pages in `docs` in the order of the front page's last link to each.

    Pages that it has no link to come last.
    """
    front = read_page(front_page())
    last_link_to = {front.target(link): position for position, link in enumerate(front.links)}
    after_all_links = len(front.links)
    paths = sorted(front.path.with_name("docs").rglob("*.md"))
    paths.sort(key=lambda path: last_link_to.get(path, after_all_links))
    return [front, *map(read_page, paths)]


def read_page(path: Path) -> Page:
    """Reads a Markdown file. Its title is its first heading, or else the file's name."""
    markdown = path.read_text("utf-8")
    tokens = _MARKDOWN.parse(markdown)
    headings = []
    anchors = []
    for token, content in pairwise(tokens):
        if token.type == "heading_open":
            heading = _plain_text(content)
            anchor = _anchor_of(heading)
            token.attrSet("id", anchor)
            headings.append(heading)
            anchors.append(anchor)

    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    html = html.replace("\n</code></pre>", "</code></pre>")  # A block of code ends without an empty line.
    title = headings[0] if headings else path.stem
    return Page(
        path=path, title=title, html=html, search_text=searchable(markdown), links=_links_in(tokens), anchors=anchors
    )


def _plain_text(inline: Token) -> str:
    return "".join(child.content for child in inline.children or [])


def _anchor_of(heading: str) -> str:
    """Returns the anchor that GitHub gives a heading, so that a link works both there and in the window."""
    without_punctuation = re.sub(r"[^\w -]", "", heading.lower())
    return without_punctuation.replace(" ", "-")


def _links_in(tokens: Sequence[Token]) -> list[str]:
    links = []
    for token in tokens:
        for child in token.children or []:
            address = child.attrGet("href") or child.attrGet("src")
            if address:
                links.append(str(address))
    return links
