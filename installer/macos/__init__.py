"""The macOS bundles."""
