"""The Data tab."""

from gui.grid.tab import DataTab

__all__ = ["DataTab"]
