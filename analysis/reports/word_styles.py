"""An empty Word document with the report's page and styles, which the user can restyle in one place."""

from datetime import UTC, datetime
from typing import Any

from docx import Document as open_document
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from analysis.reports.page import MARGIN_CM, PARAGRAPHS, TEXT_CM, TYPE_SIZES, Paper, Setting

FONT = "Arial"
STYLE_NAMES = {
    "body": "Normal",
    "title": "Title",
    "subtitle": "Subtitle",
    "heading": "Heading 1",
    "subheading": "Heading 2",
    "opening": "Rows Analysed",
    "bullet": "List Bullet",
    "check": "Check",
    "reference": "Bibliography",
    "contents": "TOC Heading",
    "listed heading": "toc 1",
    "listed subheading": "toc 2",
    "caption": "Caption",
    "note": "Table Note",
}
_LOCALES = {"en": "en-GB", "fr": "fr-FR"}


def element(tag: str, content: str = "", attributes: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{content}</w:{tag}>")


def field(instruction: str, shown: str, run_properties: str = "") -> Any:
    """A field that Word keeps up to date, such as a page's or a caption's number."""
    return element("fldSimple", f"<w:r>{run_properties}<w:t>{shown}</w:t></w:r>", f'w:instr=" {instruction} "')


def blank_document(title: str, language: str, paper: Paper) -> Document:
    document = open_document()
    _describe(document, title, language)
    section = document.sections[0]
    section.page_width, section.page_height = Cm(paper.width_cm), Cm(paper.height_cm)
    section.left_margin = section.right_margin = Cm(paper.side_cm)
    section.top_margin = section.bottom_margin = Cm(MARGIN_CM)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(field("PAGE", "1"))
    for kind, name in STYLE_NAMES.items():
        _define(document, name, PARAGRAPHS[kind])
    _define(document, "Table Text", Setting(TYPE_SIZES[0], 1.5, 1.5)).paragraph_format.line_spacing = 1.0
    _define(document, "Figure", Setting(10, 8, 0, keep_with_next=True)).paragraph_format.line_spacing = 1.0
    document.styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    for name, indent in (("toc 1", 0), ("toc 2", 12)):
        layout = document.styles[name].paragraph_format
        layout.left_indent = Pt(indent)
        layout.tab_stops.add_tab_stop(Cm(TEXT_CM), WD_TAB_ALIGNMENT.RIGHT, WD_TAB_LEADER.DOTS)
    check = document.styles["Check"]
    check.paragraph_format.left_indent = Pt(9)
    bar = element("pBdr", '<w:left w:val="single" w:sz="18" w:space="6" w:color="999999"/>')
    check.element.pPr.find(qn("w:spacing")).addprevious(bar)
    return document


def _describe(document: Document, title: str, language: str) -> None:
    """Replace what the library's template says of itself."""
    properties = document.core_properties
    properties.title, properties.language = title[:255], _LOCALES[language]
    properties.author = properties.last_modified_by = "Clinistat"
    properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    relationships = document.part.package.rels
    for key in [key for key, each in relationships.items() if each.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del relationships[key]
    for spelling in document.styles.element.xpath("w:docDefaults//w:lang"):
        spelling.set(qn("w:val"), _LOCALES[language])
    for mode in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")


def _define(document: Document, name: str, setting: Setting) -> Any:
    styles = document.styles
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    style = styles[name]
    # The template's theme fonts, colours and rules would win over those set below.
    for leftover in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:contextualSpacing"):
        leftover.getparent().remove(leftover)
    style.font.name, style.font.size, style.font.bold = FONT, Pt(setting.size), setting.bold
    style.font.color.rgb = RGBColor.from_string("555555" if setting.muted else "000000")
    layout = style.paragraph_format
    layout.space_before, layout.space_after = Pt(setting.before), Pt(setting.after)
    layout.line_spacing, layout.keep_with_next = 1.1, setting.keep_with_next
    return style
