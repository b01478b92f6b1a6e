"""A lesson's panel, and the playgrounds."""
