"""Elastic alignment and kernel classification of curves.

A set of curves is an array with one row for each curve, sampled at equal steps on [0, 1].
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]
