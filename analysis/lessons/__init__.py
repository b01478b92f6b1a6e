"""Lessons: their file format, the checking of answers, and the playgrounds."""
