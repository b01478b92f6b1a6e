"""The Regression menu."""
