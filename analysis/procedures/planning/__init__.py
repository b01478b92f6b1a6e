"""The menu “Plan”: analyses that come before any data."""
