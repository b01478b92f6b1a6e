"""The Grouped or repeated data menu."""
