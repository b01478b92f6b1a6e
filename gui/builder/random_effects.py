"""The random part of a mixed model, asked in a clinician's words."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from analysis.data.table import Kind, Table
from analysis.design.random_effects import RandomEffect
from analysis.options import Control, changed
from analysis.text import msg, render, tr
from gui import theme
from gui.builder.editor import FieldEditor
from gui.builder.random_sketches import SIZE, sketch
from gui.messages import button, icon_button, label, literal, tooltip

# By whether the levels differ, then whether the slopes do.
CHOICES = {
    (True, False): (
        "level",
        msg("In level"),
        msg("Random intercept: each group has its own level; lines are parallel."),
    ),
    (False, True): ("slope", msg("In slope"), msg("Random slope: groups start from the same level, then diverge.")),
    (True, True): ("both", msg("In both"), msg("Random intercept and slope: each group has its own line.")),
}


def _combo(name: str, accessible_name: str) -> QComboBox:
    combo = QComboBox()
    combo.setObjectName(name)
    combo.setAccessibleName(accessible_name)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return combo


def _fill(combo: QComboBox, titles: list[str], current: int) -> None:
    if titles != [combo.itemText(index) for index in range(combo.count())]:
        combo.clear()
        combo.addItems(titles)
    combo.setCurrentIndex(current)


def _title(table: Table, name: str) -> str:
    return table[name].title if name in table else name


class GroupingCard(QFrame):
    edited = Signal(object)
    removed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._effect = RandomEffect()
        self._names: list[str] = []
        self._outers: list[tuple[str, ...]] = []
        self._candidates: list[str] = []
        self._group = _combo("group", tr("What groups the rows?"))
        self._group.setPlaceholderText(tr("Patient, centre…"))
        self._group.activated.connect(self._choose_group)
        self._remove = icon_button("close", tr("Remove this grouping"), self.removed.emit)
        self._within = _combo("within", tr("Nested or crossed"))
        self._within.activated.connect(self._choose_group)
        self._choices = {kind: self._choice(kind) for kind in CHOICES}
        self._no_terms = label(tr("Add a term to the model to let its slope differ."), "muted", wrap=True)
        self._slopes = QWidget()
        self._slope_boxes: list[QCheckBox] = []
        self._correlated = QCheckBox(tr("These differences may be correlated"))
        self._correlated.setObjectName("correlated")
        self._correlated.setToolTip(tooltip(tr("For instance, groups that start higher may also fall faster.")))
        self._correlated.clicked.connect(lambda checked: self._change(correlated=checked))
        self._arrange()
        self._draw_sketches()
        theme.changed.connect(self._draw_sketches)

    def _choice(self, kind: tuple[bool, bool]) -> QToolButton:
        name, title, meaning = CHOICES[kind]
        choice = QToolButton()
        choice.setObjectName(name)
        choice.setText(render(title))
        choice.setToolTip(tooltip(meaning))
        choice.setAccessibleDescription(render(meaning))
        choice.setCheckable(True)
        choice.setIconSize(SIZE)
        choice.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        choice.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        choice.clicked.connect(lambda: self._choose_kind(*kind))
        return choice

    def _arrange(self) -> None:
        top, choices, exclusive = QHBoxLayout(), QHBoxLayout(), QButtonGroup(self)
        top.addWidget(self._group, 1)
        top.addWidget(self._remove)
        for choice in self._choices.values():
            choices.addWidget(choice)
            exclusive.addButton(choice)
        self._slope_layout = QVBoxLayout(self._slopes)
        self._slope_layout.setContentsMargins(0, 0, 0, 0)
        layout = QVBoxLayout(self)
        layout.addLayout(top)
        layout.addWidget(self._within)
        layout.addWidget(label(tr("How may the groups differ?")))
        layout.addLayout(choices)
        for widget in (self._no_terms, self._slopes, self._correlated):
            layout.addWidget(widget)

    def _draw_sketches(self) -> None:
        for kind, choice in self._choices.items():
            choice.setIcon(sketch(*kind))

    def show_effect(self, table: Table, effect: RandomEffect, others: list[RandomEffect], terms: list[str]) -> None:
        """`terms` are the variables that could have a slope, the likeliest first."""
        self._effect, path = effect, effect.path
        self._names = list(dict.fromkeys([*table.names, *path[-1:]]))
        _fill(self._group, [_title(table, name) for name in self._names], self._names.index(path[-1]) if path else -1)
        outers = [other.path for other in others if not set(path[-1:]) & set(other.path)]
        self._outers = list(dict.fromkeys([(), *outers, path[:-1]]))
        nested = [tr("Nested within {group}", group=_title(table, outer[-1])) for outer in self._outers[1:]]
        _fill(
            self._within,
            [tr("Not nested: a code means the same group everywhere"), *nested],
            self._outers.index(path[:-1]),
        )
        self._within.setVisible(bool(path and nested))
        self._remove.setVisible(bool(others))
        self._show_slopes(table, list(dict.fromkeys([*terms, *effect.slopes])))
        for (_, with_slope), choice in self._choices.items():
            choice.setEnabled(bool(self._candidates) or not with_slope)
        self._choices[effect.intercept or not effect.slopes, bool(effect.slopes)].setChecked(True)
        self._no_terms.setVisible(not self._candidates)
        self._correlated.setChecked(effect.correlated)
        self._correlated.setVisible(effect.intercept + len(effect.slopes) > 1)

    def _show_slopes(self, table: Table, candidates: list[str]) -> None:
        self._candidates = candidates
        while len(self._slope_boxes) > len(candidates):
            self._slope_boxes.pop().deleteLater()
        while len(self._slope_boxes) < len(candidates):
            box = QCheckBox()
            box.clicked.connect(self._choose_slopes)
            self._slope_layout.addWidget(box)
            self.setTabOrder([self._choices[True, True], *self._slope_boxes][-1], box)
            self._slope_boxes.append(box)
        for box, name in zip(self._slope_boxes, candidates, strict=True):
            box.setText(literal(tr("Slope of {variable}", variable=_title(table, name))))
            box.setChecked(name in self._effect.slopes)
        self._slopes.setVisible(bool(self._effect.slopes))

    def _choose_group(self) -> None:
        name, outer = self._names[self._group.currentIndex()], self._outers[self._within.currentIndex()]
        self._change(group=(*outer, name) if outer and name not in outer else name)

    def _choose_kind(self, level: bool, slope: bool) -> None:
        self._change(intercept=level, slopes=(self._effect.slopes or (self._candidates[0],)) if slope else ())

    def _choose_slopes(self) -> None:
        slopes = tuple(name for name, box in zip(self._candidates, self._slope_boxes, strict=True) if box.isChecked())
        self._change(slopes=slopes, intercept=self._effect.intercept or not slopes)

    def _change(self, **changes: Any) -> None:
        self.edited.emit(changed(self._effect, **changes))


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self._cards: list[GroupingCard] = []
        self._add = button(tr("Add another grouping"), lambda: self.commit((*self._effects, RandomEffect())), "link")
        self._add.setObjectName("add_grouping")
        self._add.setToolTip(tooltip(tr("For patients within centres, or patients crossed with raters.")))
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(self._add, alignment=Qt.AlignmentFlag.AlignLeft)

    @property
    def _effects(self) -> tuple[RandomEffect, ...]:
        return self.value or (RandomEffect(),)

    def refresh(self) -> None:
        effects = self._effects
        while len(self._cards) > len(effects):
            card = self._cards.pop()
            card.hide()
            card.deleteLater()
        while len(self._cards) < len(effects):
            self._add_card(len(self._cards))
        terms = [term for term in self.options.terms if isinstance(term, str) and term in self.table]
        terms.sort(key=lambda name: self.table[name].kind is Kind.CATEGORICAL)
        for index, card in enumerate(self._cards):
            card.show_effect(self.table, effects[index], [*effects[:index], *effects[index + 1 :]], terms)
        self._add.setEnabled(all(effect.path for effect in effects))

    def _add_card(self, index: int) -> None:
        card = GroupingCard()
        card.edited.connect(lambda effect: self._replace(index, effect))
        card.removed.connect(lambda: self._replace(index))
        self._layout.insertWidget(index, card)
        self._cards.append(card)

    def _replace(self, index: int, *effects: RandomEffect) -> None:
        self.commit((*self._effects[:index], *effects, *self._effects[index + 1 :]))
