"""The test MCC beside scikit-fda's nearest neighbours on the same splits, both tuned on training curves alone.

Where scikit-fda is installed: `python -m tests.benchmarks.curve_neighbours FILE ID GROUP EVENT SPLITS`.
"""

import sys
from pathlib import Path

import numpy as np
from skfda import FDataGrid
from skfda.misc.metrics import PairwiseMetric, l2_distance
from skfda.ml.classification import KNeighborsClassifier
from sklearn.metrics import matthews_corrcoef

from analysis.blocks.curves.curve_set import build_curve_set
from analysis.blocks.curves.layout import read_layout
from analysis.blocks.curves.options import CurveOptions
from analysis.data.readers import read_table
from analysis.estimators.curves.protocol import evaluate
from analysis.estimators.curves.training import Cohort

path, id_name, group, event, repeats = sys.argv[1:]
options = CurveOptions(id=id_name, group=group)
curves = build_curve_set(read_layout(read_table(Path(path)), options), options)
labels = 1 * (curves.codes == curves.groups.level_index(event))
recorded = FDataGrid([own[0].values for own in curves.recordings], curves.recordings[0][0].times)
matrices = [
    PairwiseMetric(l2_distance)(each) for each in (recorded, recorded.derivative(), recorded.derivative(order=2))
]


def neighbours(distances, training, test):
    """The leave-one-out MCC of the best odd number of neighbours, and its test MCC."""
    within = distances[np.ix_(training, training)]
    votes = labels[training][(within + np.diag(np.full(len(training), np.inf))).argsort(axis=1)].cumsum(axis=1)
    merit, count = max((matthews_corrcoef(labels[training], votes[:, k - 1] > k / 2), k) for k in range(1, 42, 2))
    model = KNeighborsClassifier(n_neighbors=count, metric="precomputed").fit(within, labels[training])
    return merit, matthews_corrcoef(labels[test], model.predict(distances[np.ix_(test, training)]))


rows = []
for split in evaluate(Cohort(curves.values, labels, curves.people, curves.widths), int(repeats), seed=1):
    training = np.setdiff1d(np.arange(len(labels)), split.test_rows)
    tried = [neighbours(distances, training, split.test_rows) for distances in matrices]
    rows.append((split.final.scores.mcc, tried[0][1], max(tried, key=lambda scores: scores[0])[1]))
ours, *rivals = np.array(rows).T
for name, theirs in zip(("on the curves", "on their best derivative"), rivals, strict=True):
    error = (ours - theirs).std(ddof=1) / np.sqrt(len(ours))
    print(f"{ours.mean():.3f} against {theirs.mean():.3f} {name}; paired SE {error:.3f}")
