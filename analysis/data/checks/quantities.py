"""The measurements that every ward takes: their names, their units, and what a living patient can have."""

from dataclasses import dataclass

from analysis.data.names import words_of
from analysis.data.table import Column


@dataclass(frozen=True)
class Unit:
    name: str
    # A value in this unit, times `size` and plus `zero`, is in the quantity's first unit.
    size: float = 1
    zero: float = 0


@dataclass(frozen=True)
class KnownQuantity:
    words: str
    # In the first unit: what is possible, and where the median of a study can lie.
    possible: tuple[float, float]
    typical: tuple[float, float]
    units: tuple[Unit, ...] = (Unit(""),)


_PRESSURE = (Unit("mmHg"), Unit("cmHg", 10))
SYSTOLIC = KnownQuantity("sbp pas tas systolic systolique sys", (30, 320), (80, 190), _PRESSURE)
DIASTOLIC = KnownQuantity("dbp pad tad diastolic diastolique dia", (10, 200), (45, 120), _PRESSURE)
QUANTITIES = (
    KnownQuantity("bmi imc", (8, 100), (13, 55)),
    KnownQuantity("weight poids wt", (0.25, 400), (0.8, 140), (Unit("kg"), Unit("g", 0.001))),
    KnownQuantity("height taille stature", (20, 240), (100, 195), (Unit("cm"), Unit("m", 100))),
    KnownQuantity("age", (0, 120), (10, 100)),
    SYSTOLIC,
    DIASTOLIC,
    KnownQuantity("hr fc pulse pouls", (15, 320), (50, 170)),
    KnownQuantity("temperature temp", (24, 44), (34, 41), (Unit("°C"), Unit("°F", 5 / 9, -160 / 9))),
    KnownQuantity("spo sao saturation", (30, 100), (80, 100), (Unit("%"), Unit("0–1", 100))),
    KnownQuantity("fevg lvef", (3, 95), (20, 75), (Unit("%"), Unit("0–1", 100))),
    KnownQuantity("hb hgb hemoglobin haemoglobin hemoglobine", (1.5, 26), (7, 19), (Unit("g/dL"), Unit("g/L", 0.1))),
    KnownQuantity("albumin albumine albuminemie", (5, 70), (18, 55), (Unit("g/L"), Unit("g/dL", 10))),
    KnownQuantity("creatinine creat creatininemie", (5, 3000), (25, 900), (Unit("µmol/L"), Unit("mg/dL", 88.4))),
    KnownQuantity("sodium natremie na", (95, 200), (125, 150)),
    KnownQuantity("potassium kaliemie", (1, 11), (3, 6)),
    KnownQuantity("glasgow gcs", (3, 15), (3, 15)),
    KnownQuantity("apgar", (0, 10), (3, 10)),
)
# With one of these words, a name is not that of the plain measurement.
_OTHERWISE = (
    "change delta diff difference gain loss perte prise variation z sd ds percentile ratio log ln minus centred "
    "centered tumor tumour tumeur lesion nodule tour uterine months mois days jours weeks semaines sa gestational "
    "gestationnel urine urinary urinaire clearance clairance dose nombre steps glyquee glycated"
)


def quantity_of(column: Column) -> KnownQuantity | None:
    words = set(words_of(f"{column.name} {column.label} {column.unit}"))
    if words.intersection(_OTHERWISE.split()) or {"hb", "a"} <= words:
        return None
    return next((quantity for quantity in QUANTITIES if not words.isdisjoint(quantity.words.split())), None)
