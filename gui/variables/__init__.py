"""The Variables tab."""

from gui.variables.tab import VariablesTab

__all__ = ["VariablesTab"]
