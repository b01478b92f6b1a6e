"""Propensity scores: two groups made alike by matching or weighting, and compared on any outcome."""
