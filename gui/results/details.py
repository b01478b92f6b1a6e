"""All of a result that is not its answer."""

from collections import Counter
from collections.abc import Callable, Iterator

from PySide6.QtWidgets import QFrame, QLayout

from analysis.core.text import render, tr
from analysis.results.result import Result, Section
from gui.results.section import SectionView
from gui.widgets.layouts import laid_out_once, row
from gui.widgets.messages import button, label


def keyed_details(result: Result) -> Iterator[tuple[tuple[str, int], Section]]:
    """The sections without the blocks of the answer. Only where there is no answer may they start unfolded.

    A section is known by its title, and by how many before it have the same.
    """
    main = result.main_blocks
    seen: Counter[str] = Counter()
    for section in result.sections:
        if blocks := tuple(block for block in section.blocks if block not in main):
            title = render(section.title)
            yield (title, seen[title]), Section(section.title, blocks, section.folded or bool(main))
            seen[title] += 1


class DetailsHeading(QFrame):
    def __init__(self, sections: Callable[[], list[SectionView]], holder: QLayout) -> None:
        super().__init__()
        self._sections, self._holder = sections, holder
        self.setProperty("role", "rule")
        self.button = button(tr("Unfold all"), self._unfold_or_fold, "link")
        row(label(tr("Details"), "heading"), None, self.button, on=self).setContentsMargins(0, 8, 0, 0)

    @property
    def _all_unfolded(self) -> bool:
        return all(section.heading.isChecked() for section in self._sections())

    def name_button(self) -> None:
        self.button.setText(tr("Fold all") if self._all_unfolded else tr("Unfold all"))

    def _unfold_or_fold(self) -> None:
        unfold = not self._all_unfolded
        with laid_out_once(self._holder):
            for section in self._sections():
                section.heading.setChecked(unfold)
        self.name_button()
