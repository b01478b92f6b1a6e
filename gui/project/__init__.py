"""One window's project: its undo stack, its saving and its recovery."""
