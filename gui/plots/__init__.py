"""Figures on the screen and in print. One painter draws both; pyqtgraph pans and zooms them."""

from gui.plots.view import FigureView

__all__ = ["FigureView"]
