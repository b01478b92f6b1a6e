"""Reports in Word, PDF and HTML, from the window or from the command line."""

from gui.reports.dialog import ExportDialog
from gui.reports.export import export_report
from gui.reports.flow_dialog import FlowDialog

__all__ = ["ExportDialog", "FlowDialog", "export_report"]
