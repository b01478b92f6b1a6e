"""The window, its menus and its pages."""
