"""The Data menu, its dialogs, and the bar that shows the filters."""

from gui.prepare.filter_bar import FilterBar
from gui.prepare.menu import data_actions

__all__ = ["FilterBar", "data_actions"]
