"""The random part of a mixed model, asked in a clinician's words."""

import json
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFrame, QSizePolicy, QToolButton

from analysis.core.options import Control, changed
from analysis.core.text import msg, render, tr
from analysis.data.table import Table
from analysis.design.matrix import term_variables
from analysis.design.random_effects import RandomEffect, varying_within
from analysis.results.result import Result
from gui.builder.columns import has_levels
from gui.builder.editor import FieldEditor
from gui.builder.inputs import Chooser
from gui.builder.random_sketches import SIZE, sketch
from gui.builder.term_list import MIME_TYPE
from gui.builder.variable_rows import VariableRows
from gui.widgets import theme
from gui.widgets.captioned import Captioned
from gui.widgets.layouts import column, discard, em, row
from gui.widgets.messages import button, icon_button, label, tooltip

# By whether the levels differ, then whether the slopes do.
CHOICES = {
    (True, False): (
        msg("In level"),
        msg("Random intercept: each group has its own level; lines are parallel."),
    ),
    (False, True): (msg("In slope"), msg("Random slope: groups start from the same level, then diverge.")),
    (True, True): (msg("In both"), msg("Random intercept and slope: each group has its own line.")),
}


def _title(table: Table, name: str) -> str:
    return table[name].title if name in table else name


class GroupingCard(QFrame):
    """One grouping. A variable dropped on it becomes the one that groups the rows."""

    edited = Signal(object)
    removed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setAcceptDrops(True)
        self._effect = RandomEffect()
        # The titles of the variables that could have a slope.
        self._candidates: dict[str, str] = {}
        self.group = Chooser(tr("What groups the rows?"))
        self.group.setPlaceholderText(tr("Patient, centre…"))
        self.group.chosen.connect(self._choose_group)
        self.within = Chooser(tr("Nested or crossed"))
        self.within.chosen.connect(lambda outer: self._regroup(outer, self._effect.path[-1]))
        self._remove = icon_button("close", tr("Remove this grouping"), self.removed.emit)
        self._exclusive = QButtonGroup(self)
        self._choices = {kind: self._choice(kind) for kind in CHOICES}
        self._no_terms = label(
            tr("A slope needs an explanatory variable that changes within groups."), "muted", wrap=True
        )
        self._proposed = ""
        self._evidence = label(role="muted", wrap=True)
        self._accept = button(tr("Add this slope"), lambda: self._choose_kind(True, True), "link")
        self.slopes = VariableRows(self._slope_box)
        self.slopes.extended.connect(self._show_slopes)
        self._correlated = QCheckBox(tr("Correlated differences"))
        self._correlated.setToolTip(tooltip(tr("For instance, groups that start higher may also fall faster.")))
        self._correlated.clicked.connect(lambda checked: self._change(correlated=checked))
        column(
            row(self.group, self._remove),
            self.within,
            label(tr("How may the groups differ?"), wrap=True),
            row(*self._choices.values(), spacing=2),
            self._no_terms,
            self._evidence,
            row(self._accept, None),
            self.slopes,
            self._correlated,
            on=self,
            margin=8,
        )
        self._draw_sketches()
        theme.changed.connect(self._draw_sketches)

    def _choice(self, kind: tuple[bool, bool]) -> QToolButton:
        title, meaning = CHOICES[kind]
        choice = QToolButton()
        choice.setText(render(title))
        choice.setToolTip(tooltip(meaning))
        choice.setAccessibleDescription(render(meaning))
        choice.setCheckable(True)
        choice.setIconSize(SIZE)
        choice.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        choice.setMinimumWidth(choice.fontMetrics().horizontalAdvance(choice.text()) + em(choice, 1))
        choice.clicked.connect(lambda: self._choose_kind(*kind))
        self._exclusive.addButton(choice)
        return choice

    def _draw_sketches(self) -> None:
        for kind, choice in self._choices.items():
            choice.setIcon(sketch(*kind))

    def show_effect(self, table: Table, effect: RandomEffect, others: list[RandomEffect], terms: list[str]) -> None:
        """`terms` are the variables that could have a slope, the likeliest first."""
        self._effect, path = effect, effect.path
        names = dict.fromkeys([*table.names, *path[-1:]])
        self.group.offer(((name, _title(table, name)) for name in names), path[-1] if path else None)
        outers = dict.fromkeys([*(other.path for other in others if not set(path[-1:]) & set(other.path)), path[:-1]])
        nested = [(outer, tr("Nested within {group}", group=_title(table, outer[-1]))) for outer in outers if outer]
        self.within.offer([((), tr("Not nested")), *nested], path[:-1])
        self.within.setVisible(bool(path and nested))
        self.within.setToolTip(
            tooltip(tr("Nest where a code means different groups in different places, like “ward 1”."))
        )
        self._remove.setVisible(bool(others))
        self._candidates = {name: _title(table, name) for name in (*terms, *effect.slopes)}
        self._show_slopes()
        for (_, with_slope), choice in self._choices.items():
            choice.setEnabled(bool(self._candidates) or not with_slope)
        self._choices[effect.intercept or not effect.slopes, bool(effect.slopes)].setChecked(True)
        self._no_terms.setVisible(not self._candidates)
        self._correlated.setChecked(effect.correlated)
        self._correlated.setVisible(effect.intercept + len(effect.slopes) > 1 or not effect.correlated)

    def propose(self, wider: list[RandomEffect]) -> None:
        """Offer the first of these slopes that this grouping lacks."""
        lacking = (each.slopes[0] for each in wider if each.path == self._effect.path and each.slopes)
        self._proposed = "" if self._effect.slopes else next(filter(self._candidates.__contains__, lacking), "")
        title = self._candidates.get(self._proposed, "")
        self._evidence.setText(tr("In these data, the slope of {name} differs between groups.", name=title))
        for widget in (self._evidence, self._accept):
            widget.setVisible(bool(self._proposed))

    def _show_slopes(self) -> None:
        chosen = self._effect.slopes
        self.slopes.list_variables(self._candidates if chosen else {}, chosen)
        for name, box in self.slopes.rows.items():
            box.button.setChecked(name in chosen)
        self.slopes.setVisible(bool(chosen))

    def _slope_box(self, name: str, title: str) -> Captioned:
        box = Captioned(QCheckBox(), tr("Slope of {name}", name=title))
        box.setFocusProxy(box.button)
        box.button.clicked.connect(self._choose_slopes)
        return box

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(MIME_TYPE))

    def dropEvent(self, event: QDropEvent) -> None:
        _, terms = json.loads(bytes(event.mimeData().data(MIME_TYPE).data()))
        if name := next((term for term in terms if isinstance(term, str)), None):
            self._choose_group(name)

    def _choose_group(self, name: str) -> None:
        self._regroup(self._effect.path[:-1], name)

    def _regroup(self, outer: tuple[str, ...], name: str) -> None:
        self._change(group=(*outer, name) if outer and name not in outer else name)

    def _choose_kind(self, level: bool, slope: bool) -> None:
        likeliest = self._proposed or next(iter(self._candidates), "")
        self._change(intercept=level, slopes=(self._effect.slopes or (likeliest,)) if slope else ())

    def _choose_slopes(self) -> None:
        slopes = tuple(name for name, box in self.slopes.rows.items() if box.button.isChecked())
        self._change(slopes=slopes, intercept=self._effect.intercept or not slopes)

    def _change(self, **changes: Any) -> None:
        self.edited.emit(changed(self._effect, **changes))


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.cards: list[GroupingCard] = []
        # The groupings as the result's checks would have them, the best supported first.
        self._wider: list[RandomEffect] = []
        self._add = button(tr("Add another grouping"), lambda: self.commit((*self._effects, RandomEffect())), "link")
        self._add.setToolTip(tooltip(tr("For patients within centres, or patients crossed with raters.")))
        self._layout = column(row(self._add, None), on=self)

    @property
    def _effects(self) -> tuple[RandomEffect, ...]:
        return self.value or (RandomEffect(),)

    def refresh(self) -> None:
        effects = self._effects
        while len(self.cards) > len(effects):
            discard(self.cards.pop())
        while len(self.cards) < len(effects):
            self._new_card(len(self.cards))
        terms = [name for name in term_variables(self.options.terms) if name in self.table]
        terms.sort(key=lambda name: has_levels(self.table[name], self.options.variable(name)))
        for index, card in enumerate(self.cards):
            varying = varying_within(self.table, effects[index].path, terms)
            card.show_effect(self.table, effects[index], [*effects[:index], *effects[index + 1 :]], varying)
            card.propose(self._wider)
        self._add.setEnabled(all(effect.path for effect in effects))

    def show_result(self, result: Result | None) -> None:
        notices = (notice for notice in (result.notices if result else ()) if notice.code == "missing_slope")
        self._wider = [effect for notice in notices for effect in getattr(notice.actions[0].options, self.field)]
        for card in self.cards:
            card.propose(self._wider)

    def _new_card(self, index: int) -> None:
        card = GroupingCard()
        card.edited.connect(lambda effect: self._replace(index, effect))
        card.removed.connect(lambda: self._replace(index))
        self._layout.insertWidget(index, card)
        self.cards.append(card)

    def _replace(self, index: int, *effects: RandomEffect) -> None:
        self.commit((*self._effects[:index], *effects, *self._effects[index + 1 :]))
