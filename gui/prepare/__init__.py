"""The dialogs that prepare data, and the bar that shows the filters."""

from gui.prepare.filter_bar import FilterBar

__all__ = ["FilterBar"]
