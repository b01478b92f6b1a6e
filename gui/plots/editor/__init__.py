"""The figure editor: a dialog, and a page for each group of edits."""
