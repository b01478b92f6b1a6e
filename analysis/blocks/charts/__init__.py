"""Kinds of figure that several analyses draw."""
