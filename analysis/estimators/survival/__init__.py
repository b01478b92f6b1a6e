"""Times to an event. Every estimator here is a few sums over the risk sets of `risk_sets.py`."""
