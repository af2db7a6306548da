"""The pages of the manual, with their code blocks, commands and links."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]


@dataclass(frozen=True)
class Quote:
    """A `text` block directly after a block of code, which gives that code's output."""

    text: str
    lines: slice  # Of the page, without the fences.


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    quote: Quote | None


def name_of(page: Path) -> str:
    return str(page.relative_to(ROOT))


def tokens(page: Path) -> list[Any]:
    return list(MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")))


def blocks(page: Path, *languages: str) -> list[Block]:
    found = []
    for token, following in pairwise([*tokens(page), None]):
        if token is None or token.info not in languages:
            continue
        quote = None
        if following is not None and following.info == "text":
            first, end = following.map
            quote = Quote(following.content, slice(first + 1, end - 1))
        found.append(Block(token.info, token.content, quote))
    return found


def commands(block: Block) -> Iterator[tuple[str, list[str]]]:
    """Each shell command's text and words."""
    text = ""
    for line in block.code.splitlines(keepends=True):
        text += line
        try:
            words = shlex.split(text.replace("\\\n", ""), comments=True)
        except ValueError:
            continue  # The line ends within quotes.
        if not line.endswith(("\\\n", "|\n")):
            if words:
                yield text, words
            text = ""
    if text:
        raise ValueError(f"this command does not end: {text}")


def anchors(page: Path) -> list[str]:
    """The headings, as GitHub spells them in links."""
    return [
        re.sub(r"[^\w -]", "", title.content).lower().replace(" ", "-")
        for token, title in pairwise(tokens(page))
        if token.type == "heading_open"
    ]


def local_links(page: Path) -> Iterator[str]:
    for part in (part for token in tokens(page) for part in token.children or ()):
        link = str(part.attrGet("href") or part.attrGet("src") or "")
        if link and "://" not in link:
            yield link
