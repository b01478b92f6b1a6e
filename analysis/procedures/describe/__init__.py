"""The Describe menu."""
