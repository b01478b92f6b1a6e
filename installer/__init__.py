"""Builds the Windows and macOS installers on Linux. docs/install.md describes them."""
