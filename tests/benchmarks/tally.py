"""The command line of the benchmarks that count verdicts: [STUDIES [START OF A NAME...]]."""

import sys
from collections import Counter

import numpy as np


def print_shares(studies, verdicts):
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    for name, study in studies.items():
        if name.startswith(tuple(sys.argv[2:]) or ""):
            found = Counter(each for seed in range(count) for each in verdicts(np.random.default_rng(seed), *study))
            print(f"{name}:", ", ".join(f"{each} {n / count:.1%}" for each, n in found.most_common()), flush=True)
