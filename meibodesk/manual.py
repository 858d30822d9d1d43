"""The manual's pages, as HTML. They are the Markdown files that are read in the repository."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class Page:
    """`links` are the addresses of its links and pictures, and `anchors` those of its headings."""

    path: Path
    title: str
    html: str
    words: str
    links: list[str]
    anchors: list[str]

    def target(self, link: str) -> Path | None:
        """None for an address on the web."""
        address = urlsplit(link)
        if address.scheme:
            return None
        return (self.path.parent / unquote(address.path)).resolve() if address.path else self.path


def front_page() -> Path:
    """It lies beside `resources`, in a checkout and, through setup.py, in an installation."""
    return Path(str(files("meibodesk.resources"))).resolve().parent / "README.md"


def pages() -> list[Page]:
    """The front page and those in `docs`, in the order in which it last names them."""
    front = read_page(front_page())
    order = {front.target(link): place for place, link in enumerate(front.links)}
    paths = sorted(
        front.path.with_name("docs").glob("*.md"), key=lambda path: (order.get(path, len(front.links)), path)
    )
    return [front, *map(read_page, paths)]


def read_page(path: Path) -> Page:
    text = path.read_text("utf-8")
    tokens = _MARKDOWN.parse(text)
    titles, anchors = [], []
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            titles.append(_plain(tokens[place + 1]))
            anchors.append(re.sub(r"[^\w -]", "", titles[-1].lower()).replace(" ", "-"))  # as GitHub names them
            token.attrSet("id", anchors[-1])
    parts = [part for token in tokens for part in token.children or []]
    links = [str(address) for part in parts if (address := part.attrGet("href") or part.attrGet("src"))]
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}).replace("\n</code></pre>", "</code></pre>")
    return Page(path, titles[0] if titles else path.stem, html, " ".join(text.casefold().split()), links, anchors)


def _plain(inline: Token) -> str:
    return "".join(part.content for part in inline.children or [])
