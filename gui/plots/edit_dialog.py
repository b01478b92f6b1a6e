"""The dialog that edits a figure's title, labels and size, and combines it with others, beside a proof."""

from PySide6.QtCore import QLocale, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from analysis.core.text import Text, current_language, tr
from analysis.reports.figure_edits import LARGEST_CM, SMALLEST_CM, Edits, figures_of
from analysis.reports.project_results import Companions
from analysis.reports.written import one_line
from gui.manual import offer_help
from gui.plots.panel_picker import PanelPicker
from gui.plots.printing import Proof
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import em
from gui.widgets.messages import label

PREVIEW = QSize(480, 400)


class EditDialog(QDialog):
    chosen = Signal(object)

    def __init__(self, parent: QWidget, companions: Companions, edits: Edits) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Edit the figure"))
        offer_help(self, "reports", "Copy, save or edit a figure")
        self._companions, drawing = companions, companions.drawing
        self._runner = runner_of(parent)
        first = next(iter(figures_of(drawing)), None)
        self.title = self._text(drawing.title)
        self.x_label, self.y_label = (
            self._text(first.x.label if first else ""),
            self._text(first.y.label if first else ""),
        )
        self.width_cm, self.height_cm = self._length(), self._length()
        self.ids = QCheckBox(tr("Show patient ids"))
        self.others = PanelPicker(companions.own, companions.elsewhere, self._runner)
        self.columns = QSpinBox(minimum=1, maximum=4)
        self._preview, self._size = QLabel(alignment=Qt.AlignmentFlag.AlignCenter), label(role="muted")
        self._lay_out()
        self._fill(edits)
        self.ids.toggled.connect(self._refresh)
        self.columns.valueChanged.connect(self._refresh)
        self.others.changed.connect(self._refresh)
        self._refresh()

    def _text(self, own: Text) -> QLineEdit:
        field = QLineEdit(placeholderText=one_line(own))
        field.textEdited.connect(self._refresh)
        return field

    def _length(self) -> "_Length":
        field = _Length()
        field.valueChanged.connect(self._refresh)
        return field

    def _lay_out(self) -> None:
        form = QFormLayout(horizontalSpacing=10, verticalSpacing=8)
        form.addRow(tr("Title"), self.title)
        form.addRow(tr("Horizontal axis"), self.x_label)
        form.addRow(tr("Vertical axis"), self.y_label)
        form.addRow(tr("Printed width"), self.width_cm)
        form.addRow(tr("Printed height"), self.height_cm)
        form.addRow("", self.ids)
        form.addRow(tr("Combine with"), self.others)
        form.addRow(tr("Panels in a row"), self.columns)
        for field in (self.others, self.columns):
            form.setRowVisible(field, self._companions.exist)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel | kinds.RestoreDefaults)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        buttons.button(kinds.RestoreDefaults).clicked.connect(self._restore)
        self.title.setMinimumWidth(em(self, 19))
        self._preview.setMinimumSize(PREVIEW)
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(18)
        grid.addLayout(form, 0, 0, 2, 1)
        grid.addWidget(self._preview, 0, 1)
        grid.addWidget(self._size, 1, 1, Qt.AlignmentFlag.AlignCenter)
        grid.addWidget(buttons, 2, 0, 1, 2)

    def _fill(self, edits: Edits) -> None:
        for field, text in ((self.title, edits.title), (self.x_label, edits.x_label), (self.y_label, edits.y_label)):
            field.setText(text)
        self.width_cm.setValue(edits.width_cm)
        self.height_cm.setValue(edits.height_cm)
        self.ids.setChecked(not edits.hide_ids)
        self.columns.setValue(edits.columns)
        self.others.show_ticked(edits.combined_with)

    def _restore(self) -> None:
        self._fill(Edits())
        self._refresh()

    def edits(self) -> Edits:
        return Edits(
            title=self.title.text().strip(),
            x_label=self.x_label.text().strip(),
            y_label=self.y_label.text().strip(),
            width_cm=self.width_cm.value(),
            height_cm=self.height_cm.value(),
            hide_ids=not self.ids.isChecked(),
            combined_with=tuple(self.others.ticked),
            columns=self.columns.value(),
        )

    def _refresh(self) -> None:
        self.columns.setEnabled(bool(self.others.ticked))
        companions, edits = self._companions, self.edits()
        language, ratio = current_language(), self.devicePixelRatioF()

        def draw() -> tuple[QImage, tuple[float, float]]:
            proof = Proof(companions.printed(edits), language, titled=True)
            fit = min(PREVIEW.width() / proof.size.width(), PREVIEW.height() / proof.size.height(), 1.0)
            image = proof.image(fit * ratio)
            image.setDevicePixelRatio(ratio)
            return image, proof.size_cm

        self._runner.submit(self, draw, self._show_proof, title="", owner=self)

    def _show_proof(self, proof: tuple[QImage, tuple[float, float]]) -> None:
        image, (width, height) = proof
        self._preview.setPixmap(QPixmap.fromImage(image))
        self._size.setText(tr("As saved: {width:.1f} × {height:.1f} cm", width=width, height=height))

    def done(self, result: int) -> None:
        self._runner.cancel(self)
        self._runner.cancel(self.others)
        if result == QDialog.DialogCode.Accepted:
            self.chosen.emit(self.edits())
        super().done(result)


class _Length(QDoubleSpinBox):
    """A length in centimetres, or 0 for the figure's own."""

    def __init__(self) -> None:
        super().__init__(maximum=LARGEST_CM, decimals=1, singleStep=0.5, suffix=" cm")
        self.setSpecialValueText(tr("Automatic"))
        self.setLocale(QLocale(current_language()))

    def stepBy(self, steps: int) -> None:
        """Nothing lies between automatic and the smallest size."""
        value = self.value() + steps * self.singleStep()
        self.setValue(value if value >= SMALLEST_CM else SMALLEST_CM if steps > 0 else 0.0)
