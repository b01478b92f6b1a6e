"""The Build a model menu."""
