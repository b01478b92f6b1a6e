"""A report as a Word document, with real tables and numbered captions.

python-docx's public calls make no fields, and slow down as a document grows. Its XML layer (`_p`, `_r`, `oxml`, the
parts) is not public: the tests read the documents back, and pyproject.toml holds its major version.
"""

from collections.abc import Callable, Mapping
from io import BytesIO
from itertools import count
from typing import Any
from xml.sax.saxutils import escape

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.image.image import Image
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml.shape import CT_Inline
from docx.parts.image import ImagePart
from docx.shared import Cm, Pt
from docx.text.paragraph import Paragraph as WordParagraph

from analysis.core.progress import checkpoint
from analysis.reports.items import Caption, Contents, FigureItem, Outline, Paragraph, Picture, TableItem
from analysis.reports.page import CELL_PADDING, TYPE_SIZES, FittedTable, fit_table, on_page, stays_with_next
from analysis.reports.word_styles import STYLE_NAMES, blank_document, element, field
from analysis.reports.written import WrittenRow

TWIPS_PER_POINT = 20
_CONTENTS = r'<w:instrText xml:space="preserve"> TOC \o "1-2" \h \z </w:instrText>'
_RULE = 'w:val="single" w:space="0" w:color="000000"'


def word_report(outline: Outline, picture_of: Callable[[FigureItem], Picture], pages: Mapping[int, int]) -> bytes:
    """`pages` gives the page of each heading, by its position, until Word counts them itself."""
    writer = _Writer(outline)
    for position, item in enumerate(outline.items):
        checkpoint(position / len(outline.items))
        if isinstance(item, Paragraph):
            writer.paragraph(item, position)
        elif isinstance(item, Contents):
            writer.contents(item, outline.headings, pages)
        elif isinstance(item, TableItem):
            writer.table(item)
        else:
            writer.figure(item, picture_of(item))
    saved = BytesIO()
    writer.document.save(saved)
    return saved.getvalue()


class _Writer:
    def __init__(self, outline: Outline) -> None:
        self.document = blank_document(outline.title, outline.language, outline.paper)
        self._bookmarks, self._pictures, self._page_ended = count(), count(1), False
        self._end = self.document.element.body.sectPr
        # The library searches every style, and the whole body, for each paragraph that it is asked to add.
        names = {**STYLE_NAMES, "figure": "Figure"}
        self._styles = {kind: self.document.styles[name].style_id for kind, name in names.items()}

    def _add(self, kind: str) -> WordParagraph:
        added = element("p", f'<w:pPr><w:pStyle w:val="{self._styles[kind]}"/></w:pPr>')
        self._end.addprevious(added)
        return WordParagraph(added, self.document)

    def _mark(self, name: str, first: Any, last: Any) -> None:
        """Word hides a bookmark whose name starts with an underscore."""
        number = f'w:id="{next(self._bookmarks)}"'
        first.addprevious(element("bookmarkStart", attributes=f'{number} w:name="_{name}"'))
        last.addnext(element("bookmarkEnd", attributes=number))

    def contents(self, item: Contents, headings: Mapping[int, Paragraph], pages: Mapping[int, int]) -> None:
        self._add("contents").add_run(item.title)
        lines = [self._add(f"listed {heading.kind}") for heading in headings.values()]
        for line, (position, heading) in zip(lines, headings.items(), strict=True):
            link = element("hyperlink", attributes=f'w:anchor="_Toc{position}"')
            link.append(line.add_run(f"{heading.text}\t")._r)
            link.append(field(f"PAGEREF _Toc{position} \\h", str(pages[position])))
            line._p.append(link)
        if lines:
            # Marked as out of date, since Word alone knows where it will break the pages.
            opening = _field_mark("begin", ' w:dirty="true"'), element("r", _CONTENTS), _field_mark("separate")
            lines[0]._p[1:1] = opening
            lines[-1]._p.append(_field_mark("end"))
        self._page_ended = True

    def paragraph(self, item: Paragraph, position: int) -> None:
        paragraph = self._add(item.kind)
        if item.new_page or self._page_ended:
            paragraph.paragraph_format.page_break_before, self._page_ended = True, False
        if item.lead:
            paragraph.add_run(f"{item.lead} ").bold = True
        for span in item.spans:
            if span.anchor:
                paragraph._p.append(field(f"REF _Ref_{span.anchor} \\h \\* MERGEFORMAT", span.text))
            else:
                paragraph.add_run(span.text)
        if item.kind in ("heading", "subheading"):
            self._mark(f"Toc{position}", paragraph._p[1], paragraph._p[-1])

    def _caption(self, caption: Caption) -> WordParagraph:
        paragraph = self._add("caption")
        paragraph.add_run(f"{caption.word}\u00a0").bold = True
        number = field(f"SEQ {caption.word}{caption.series} \\* ARABIC", str(caption.number), "<w:rPr><w:b/></w:rPr>")
        letter = paragraph.add_run(caption.series)
        letter.bold = True
        paragraph._p.append(number)
        self._mark(f"Ref_{caption.anchor}", letter._r, number)
        paragraph.add_run(". ").bold = True
        paragraph.add_run(caption.text)
        return paragraph

    def figure(self, item: FigureItem, picture: Picture) -> None:
        # The library's own add_picture hashes every earlier picture again for each new one.
        number, factor = next(self._pictures), on_page(picture.width_cm, picture.height_cm)
        name = f"figure{number}.png"
        part = ImagePart.from_image(Image.from_blob(picture.png), PackURI(f"/word/media/{name}"))
        link = self.document.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE)
        size = Cm(picture.width_cm * factor), Cm(picture.height_cm * factor)
        inline = CT_Inline.new_pic_inline(number, link, name, *size)
        inline.docPr.set("descr", item.description)
        # LibreOffice would otherwise push a full-width picture into the margin.
        inline.attrib.update({"distL": "0", "distR": "0"})
        self._add("figure").add_run()._r.add_drawing(inline)
        layout = self._caption(item.caption).paragraph_format
        layout.alignment, layout.space_before, layout.space_after = WD_ALIGN_PARAGRAPH.CENTER, Pt(2), Pt(10)

    def table(self, item: TableItem) -> None:
        self._caption(item.caption).paragraph_format.keep_with_next = True
        for position, part in enumerate(fit_table(item.table)):
            # Word merges two tables that touch.
            if position:
                self._add("note")
            table = element("tbl", _table_head(part))
            self._end.addprevious(table)
            for index, row in enumerate(part.table.rows):
                checkpoint()
                table.append(element("tr", _row(part, row, stays_with_next(part.table, index))))
        for position, note in enumerate(item.table.notes, 1):
            paragraph = self._add("note")
            paragraph.add_run(note)
            paragraph.paragraph_format.keep_with_next = position < len(item.table.notes)
        self._add("note").paragraph_format.line_spacing = Pt(4)


def _field_mark(kind: str, attributes: str = "") -> Any:
    return element("r", f'<w:fldChar w:fldCharType="{kind}"{attributes}/>')


def _twips(points: float) -> int:
    return round(points * TWIPS_PER_POINT)


def _table_head(part: FittedTable) -> str:
    """Rules above, below and under the header only, as journals set them."""
    padding = "".join(f'<w:{side} w:w="{_twips(CELL_PADDING)}" w:type="dxa"/>' for side in ("left", "right"))
    grid = "".join(f'<w:gridCol w:w="{_twips(width)}"/>' for width in part.widths)
    header = WrittenRow(part.table.header, (), indent=False, strong=True)
    return (
        f'<w:tblPr><w:tblW w:w="{_twips(sum(part.widths))}" w:type="dxa"/>'
        f'<w:tblBorders><w:top {_RULE} w:sz="8"/><w:bottom {_RULE} w:sz="8"/></w:tblBorders>'
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{padding}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid><w:tr>{_row(part, header, keep=True, header=True)}</w:tr>"
    )


def _row(part: FittedTable, row: WrittenRow, keep: bool, header: bool = False) -> str:
    rule = f'<w:tcBorders><w:bottom {_RULE} w:sz="4"/></w:tcBorders><w:vAlign w:val="bottom"/>' if header else ""
    size = "" if part.type_size == TYPE_SIZES[0] else f'<w:sz w:val="{round(2 * part.type_size)}"/>'
    type_face = f"<w:rPr>{'<w:b/>' * row.strong}{size}</w:rPr>"
    cells = []
    for column, (text, width, words) in enumerate(zip(row.cells, part.widths, part.table.words, strict=True)):
        indent = f'<w:ind w:left="{_twips(points)}"/>' if (points := part.indent(row, column)) else ""
        layout = "<w:keepNext/>" * keep + indent + ("" if words else '<w:jc w:val="right"/>')
        cells.append(
            f'<w:tc><w:tcPr><w:tcW w:w="{_twips(width)}" w:type="dxa"/>{rule}</w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="TableText"/>{layout}{type_face}</w:pPr>'
            f'<w:r>{type_face}<w:t xml:space="preserve">{escape(text)}</w:t></w:r></w:p></w:tc>'
        )
    return f"<w:trPr><w:cantSplit/>{'<w:tblHeader/>' * header}</w:trPr>{''.join(cells)}"
