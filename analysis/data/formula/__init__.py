"""Formulas of derived variables and filters. They are parsed and computed here, never handed to Python."""
