"""A table of data as a grid: its model, its view, editing and search."""
