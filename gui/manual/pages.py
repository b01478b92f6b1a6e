"""The manual's Markdown files: their order, their headings, and searching them."""

import re
from dataclasses import dataclass
from functools import cache

from analysis import RESOURCES
from analysis.data.names import searchable

FOLDER = RESOURCES.parent / "docs" / "manual"
INDEX = "index"
# A fenced block is matched too, so that a comment inside one is not taken for a heading.
_HEADING = re.compile(r"^```.*?^```|^#+ +(?P<title>[^\n]+)", re.MULTILINE | re.DOTALL)
_LINK = re.compile(r"\]\(([\w-]+)\.md")


@dataclass(frozen=True)
class Place:
    """The same in every language, since translations keep the files' names and the order of their headings."""

    page: str
    heading: int = 0


@dataclass(frozen=True)
class Passage:
    place: Place
    title: str
    text: str


@dataclass(frozen=True)
class ManualPage:
    markdown: str
    passages: tuple[Passage, ...]

    @property
    def title(self) -> str:
        return self.passages[0].title


@cache
def pages(language: str) -> dict[str, ManualPage]:
    """The index, then the pages in the order in which it links them."""
    index = _read(INDEX, language)
    names = [name for name in _LINK.findall(index.markdown) if (FOLDER / language / f"{name}.md").exists()]
    return {INDEX: index} | {name: _read(name, language) for name in names}


def _read(name: str, language: str) -> ManualPage:
    markdown = (FOLDER / language / f"{name}.md").read_text(encoding="utf-8")
    markdown = markdown.replace("« ", "«\u00a0").replace(" »", "\u00a0»")
    headings = [found for found in _HEADING.finditer(markdown) if found["title"]]
    ends = [*(found.start() for found in headings[1:]), len(markdown)]
    passages = (
        Passage(Place(name, position), found["title"].replace("`", ""), markdown[found.start() : end])
        for position, (found, end) in enumerate(zip(headings, ends, strict=True))
    )
    return ManualPage(markdown, tuple(passages))


def place_of(page: str, heading: str, language: str) -> Place:
    """The heading that has these words, as a title or as a link's anchor; else the top of the page."""
    wanted = re.findall(r"\w+", searchable(heading))
    passages = pages(language)[page].passages
    return next((each.place for each in passages if re.findall(r"\w+", searchable(each.title)) == wanted), Place(page))


def folded(text: str) -> str:
    """As it is searched: without case or accents, and with the apostrophe and the hyphen of keyboards."""
    return searchable(text).replace("’", "'").replace("–", "-")


def search(query: str, language: str) -> list[Passage]:
    """The passages that hold every word: first those that have them in their title, then those that repeat them."""
    words = folded(query).split()
    ranked = []
    for passage in (passage for page in pages(language).values() for passage in page.passages):
        text, title = folded(passage.text), folded(passage.title)
        if all(word in text for word in words):
            ranked.append(((sum(word in title for word in words), sum(map(text.count, words))), passage))
    return [passage for _, passage in sorted(ranked, key=lambda found: found[0], reverse=True)]
