"""A report as one HTML file, which loads nothing and runs nothing."""

from base64 import b64encode
from collections.abc import Callable
from html import escape

from analysis import RESOURCES
from analysis.core.progress import checkpoint
from analysis.reports.items import Caption, Contents, FigureItem, Outline, Paragraph, Picture, Span, TableItem

_TAGS = {"title": "h1", "heading": "h2", "subheading": "h3"}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def html_report(outline: Outline, picture_of: Callable[[FigureItem], Picture]) -> bytes:
    style = (RESOURCES / "report.css").read_text(encoding="utf-8")
    lines = [
        f'<!DOCTYPE html>\n<html lang="{outline.language}">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{escape(outline.title)}</title>\n<style>\n{style}</style>\n</head>\n<body>",
    ]
    for position, item in enumerate(outline.items):
        checkpoint(position / len(outline.items))
        lines.append(_contents(item, outline) if isinstance(item, Contents) else _item(item, position, picture_of))
    return "\n".join([*lines, "</body>\n</html>\n"]).encode()


def _contents(item: Contents, outline: Outline) -> str:
    lines = (
        f'<a class="{heading.kind}" href="#part_{position}">{escape(heading.text)}</a>'
        for position, heading in outline.headings.items()
    )
    return f"<nav><h2>{escape(item.title)}</h2>{''.join(lines)}</nav>"


def _span(span: Span) -> str:
    return f'<a href="#{span.anchor}">{escape(span.text)}</a>' if span.anchor else escape(span.text)


def _item(item: Paragraph | TableItem | FigureItem, position: int, picture_of: Callable[[FigureItem], Picture]) -> str:
    if isinstance(item, Paragraph):
        tag, lead = _TAGS.get(item.kind, "p"), f"<strong>{escape(item.lead)}</strong> " if item.lead else ""
        target = f' id="part_{position}"' if tag != "p" else ""
        return f'<{tag} class="{item.kind}"{target}>{lead}{"".join(map(_span, item.spans))}</{tag}>'
    return _table(item) if isinstance(item, TableItem) else _figure(item, picture_of(item))


def _caption(caption: Caption) -> str:
    return f'<strong id="{caption.anchor}">{escape(caption.lead)}</strong> {escape(caption.text)}'


def _figure(item: FigureItem, picture: Picture) -> str:
    source = f"data:image/png;base64,{b64encode(picture.png).decode()}"
    image = f'<img alt="{escape(item.description)}" width="{round(picture.width_cm * 44)}" src="{source}">'
    return f"<figure>{image}<figcaption>{_caption(item.caption)}</figcaption></figure>"


def _table(item: TableItem) -> str:
    table = item.table
    classes = ["" if words else ' class="number"' for words in table.words]
    header = "".join(
        f'<th scope="col"{each}>{escape(text)}</th>' for text, each in zip(table.header, classes, strict=True)
    )
    lines = [
        f'<div class="table"><table><caption>{_caption(item.caption)}</caption>',
        f"<thead><tr>{header}</tr></thead><tbody>",
    ]
    for row in table.rows:
        marks = " ".join(["strong"] * row.strong + ["indent"] * (row.indent > 0) + ["further"] * (row.indent > 1))
        cells = "".join(f"<td{each}>{escape(text)}</td>" for text, each in zip(row.cells, classes, strict=True))
        lines.append(f'<tr class="{marks}">{cells}</tr>' if marks else f"<tr>{cells}</tr>")
    notes = (f'<p class="note">{escape(note)}</p>' for note in table.notes)
    return "\n".join([*lines, "</tbody></table>", *notes, "</div>"])
