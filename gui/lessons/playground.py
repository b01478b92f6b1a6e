"""A playground's window: figures that redraw as its sliders move."""

from math import ceil

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QScrollArea, QSlider, QWidget

from analysis.core.number_format import format_number
from analysis.core.text import current_language, render, tr
from analysis.lessons import playgrounds
from analysis.lessons.playgrounds.base import Scene, Slider
from gui.manual.dialog import Dialog
from gui.plots import FigureView
from gui.widgets import preferences
from gui.widgets.layouts import column, em, frame, refill, row
from gui.widgets.messages import button, label

MOST_ABREAST = 4


class SliderField(QWidget):
    moved = Signal()

    def __init__(self, slider: Slider, value: float) -> None:
        super().__init__()
        self.slider = slider
        self.handle = QSlider(Qt.Orientation.Horizontal)
        self.handle.setMaximum(slider.position_of(slider.maximum))
        self.handle.setPageStep(max(1, self.handle.maximum() // 10))
        self.handle.setAccessibleName(render(slider.label))
        self._written = label(role="strong")
        column(row(label(slider.label), None, self._written), self.handle, on=self, spacing=2)
        self.set_value(value)
        self._write()
        self.handle.valueChanged.connect(self._write)
        self.handle.valueChanged.connect(self.moved)

    @property
    def value(self) -> float:
        return self.slider.value_at(self.handle.value())

    def set_value(self, value: float) -> None:
        self.handle.setValue(self.slider.position_of(value))

    def _write(self) -> None:
        self._written.setText(format_number(self.value, self.slider.style, current_language()))
        self.handle.setAccessibleDescription(self._written.text())


class PlaygroundWindow(Dialog):
    def __init__(self, parent: QWidget, key: str) -> None:
        super().__init__(parent, "", "lessons", "Playgrounds")
        self.key, self.playground = key, playgrounds.load(key)
        self.fields: dict[str, SliderField] = {}
        # Moves that arrive while a frame is drawn make one frame, not one each.
        self._next_frame = QTimer(self, singleShot=True, interval=0)
        self._next_frame.timeout.connect(self.redraw)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self._holder = column(on=self)
        self._build()
        # To the left, where it leaves a lesson's question in view.
        self.move(parent.geometry().topLeft())
        preferences.restyled.connect(self._build)

    def _build(self) -> None:
        self.setWindowTitle(render(playgrounds.TITLES[self.key]))
        values = {key: field.value for key, field in self.fields.items()}
        self.fields = {
            each.key: SliderField(each, values.get(each.key, each.start)) for each in self.playground.sliders
        }
        scene = self._scene()
        self.views = [FigureView(figure) for figure in scene.figures]
        self.readings = label(role="help", wrap=True, selectable=True)
        sliders, figures, page = QGridLayout(), row(spacing=16), frame("paper")
        sliders.setHorizontalSpacing(em(self, 1.5))
        abreast = ceil(len(self.fields) / ceil(len(self.fields) / MOST_ABREAST))
        for position, field in enumerate(self.fields.values()):
            sliders.addWidget(field, *divmod(position, abreast))
            sliders.setColumnStretch(position % abreast, 1)
            field.moved.connect(self._next_frame.start)
        for view in self.views:
            figures.addWidget(view, 1)
            view.fill(True)
            view.option_dragged.connect(self._drag)
        last = row(self.readings, button(tr("Start again"), self._reset), button(tr("Close"), self.close))
        last.setStretch(0, 1)
        column(
            label(self.playground.introduction, wrap=True), sliders, figures, on=page, margin=14, spacing=10
        ).setStretch(2, 1)
        scroll, whole = QScrollArea(widgetResizable=True), frame("paper")
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(page)
        last.setContentsMargins(14, 4, 14, 10)
        column(scroll, last, on=whole, spacing=0)
        refill(self._holder, whole)
        self._show(scene)
        room, height = self.screen().availableSize(), em(self, 31 + 3 * sliders.rowCount())
        self.resize(min(em(self, 56), room.width()), min(height, room.height() - em(self, 2)))
        next(iter(self.fields.values())).handle.setFocus()

    def _drag(self, key: str, value: float) -> None:
        self.fields[key].set_value(value)

    def _scene(self) -> Scene:
        return self.playground.draw(**{key: field.value for key, field in self.fields.items()})

    def redraw(self) -> None:
        self._show(self._scene())

    def _show(self, scene: Scene) -> None:
        for view, figure in zip(self.views, scene.figures, strict=True):
            view.set_figure(figure)
        self.readings.setText("\n".join(map(render, scene.readings)))

    def _reset(self) -> None:
        for field in self.fields.values():
            field.set_value(field.slider.start)


def show_playground(beside: QWidget, key: str) -> None:
    window = beside.window()
    opened = (each for each in window.findChildren(PlaygroundWindow) if each.key == key and each.isVisible())
    shown = next(opened, None) or PlaygroundWindow(window, key)
    shown.show()
    shown.raise_()
    shown.activateWindow()
