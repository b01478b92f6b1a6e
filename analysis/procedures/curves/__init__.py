"""The Force curves menu."""
