"""The bundled examples. `resources/examples/README.md` credits each."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from analysis import RESOURCES
from analysis.core.text import Message, msg, render

if TYPE_CHECKING:
    from analysis.data.table import Column, Table


@dataclass(frozen=True)
class Example:
    key: str
    title: Message
    credit: Message | str
    labels: dict[str, Message] = field(default_factory=dict)
    units: dict[str, Message | str] = field(default_factory=dict)
    # For a coded variable, the name of each of its values, in rising order.
    levels: dict[str, tuple[Message, ...]] = field(default_factory=dict)

    @property
    def is_simulated(self) -> bool:
        return "simulated" in self.title.template

    @property
    def path(self) -> Path:
        return RESOURCES / "examples" / f"{self.key}.csv"

    def read(self) -> "Table":
        """The example's table, with its labels and units in the current language."""
        from analysis.data.readers import read_table

        table = read_table(self.path)
        return table.with_columns(map(self._described, table.columns))

    def _described(self, column: "Column") -> "Column":
        if titles := self.levels.get(column.name):
            column = column.as_categorical()
            # The levels themselves may be in another order, since a control comes first.
            named = dict(zip(sorted(level.value for level in column.levels), titles, strict=True))
            levels = (replace(level, label=render(named[level.value])) for level in column.levels)
            column = replace(column, levels=tuple(levels))
        label, unit = (render(texts.get(column.name, "")) for texts in (self.labels, self.units))
        return replace(column, label=label, unit=unit)


NO_YES = msg("No"), msg("Yes")
_EXAMPLES = (
    Example(
        "lbw",
        msg("Low birth weight: 189 births"),
        "Hosmer & Lemeshow",
        labels={
            "low": msg("Low birth weight"),
            "age": msg("Mother’s age"),
            "lwt": msg("Mother’s weight"),
            "race": msg("Ethnic group"),
            "smoke": msg("Smoking"),
            "ptl": msg("Premature labours"),
            "ht": msg("Hypertension"),
            "ui": msg("Uterine irritability"),
            "ftv": msg("First-trimester visits"),
            "bwt": msg("Birth weight"),
        },
        units={"age": msg("years"), "lwt": "lb", "bwt": "g"},
        levels={
            **dict.fromkeys(("low", "smoke", "ht", "ui"), NO_YES),
            "race": (msg("White"), msg("Black"), msg("Other")),
        },
    ),
    Example(
        "coronary",
        msg("Coronary disease and age: 100 simulated people"),
        msg("Simulated: no real patients"),
        labels={"age": msg("Age"), "chd": msg("Coronary disease (simulated)")},
        units={"age": msg("years")},
        levels={"chd": NO_YES},
    ),
    Example(
        "stunting",
        msg("Stunting and birth weight: a 2×2 table"),
        "P. Taffé",
        labels={"low_weight": msg("Low birth weight"), "stunted": msg("Stunting")},
        levels={"low_weight": NO_YES, "stunted": NO_YES},
    ),
    Example(
        "seizures",
        msg("Epilepsy: seizures counted in a trial"),
        "Thall & Vail 1990",
        labels={
            "trt": msg("Treatment"),
            "base": msg("Seizures before the trial"),
            "age": msg("Age"),
            "y": msg("Seizures"),
        },
        units={"age": msg("years")},
    ),
    Example(
        "admissions",
        msg("Heart failure: admissions and NYHA class in 16 centres (simulated)"),
        msg("Simulated: no real patients"),
        labels={
            "centre": msg("Centre"),
            "programme": msg("Nurse-led programme"),
            "age": msg("Age"),
            "diabetes": msg("Diabetes"),
            "years": msg("Follow-up"),
            "admissions": msg("Hospital admissions"),
            "nyha": msg("NYHA class"),
        },
        units={"age": msg("years"), "years": msg("years")},
        levels={"programme": NO_YES, "diabetes": NO_YES},
    ),
    Example("separation", msg("Separation: a group with only events"), "P. Taffé"),
    Example("longley", msg("Employment: nearly collinear predictors"), "Longley 1967"),
    Example(
        "sleep",
        msg("Two sleeping drugs: paired measurements"),
        "Student 1908",
        labels={"extra": msg("Extra sleep"), "group": msg("Drug")},
        units={"extra": "h"},
    ),
    Example(
        "appendicitis",
        msg("Two imaging tests for appendicitis (simulated)"),
        msg("Simulated: no real patients"),
        labels={"ultrasound": msg("Ultrasound"), "ct": msg("CT scan"), "appendicitis": msg("Appendicitis")},
        levels={**dict.fromkeys(("ultrasound", "ct"), (msg("Negative"), msg("Positive"))), "appendicitis": NO_YES},
    ),
    Example(
        "readers",
        msg("Two readers grade and measure 120 tumours (simulated)"),
        msg("Simulated: no real patients"),
        labels={
            "grade_a": msg("Grade by reader A"),
            "grade_b": msg("Grade by reader B"),
            "size_a": msg("Size by reader A"),
            "size_b": msg("Size by reader B"),
        },
        units={"size_a": "mm", "size_b": "mm"},
    ),
    Example(
        "sleepstudy",
        msg("Reaction time under sleep restriction"),
        "Belenky et al. 2003",
        labels={"Reaction": msg("Reaction time"), "Days": msg("Sleep restriction"), "Subject": msg("Subject")},
        units={"Reaction": "ms", "Days": msg("days")},
    ),
    Example(
        "centres",
        msg("HbA1c and patient education in 24 centres (simulated)"),
        msg("Simulated data"),
        labels={
            "centre": msg("Centre"),
            "hours": msg("Patient education"),
            "hba1c": msg("HbA1c"),
            "true_slope": msg("Centre’s true slope (simulated)"),
        },
        units={"hours": "h", "hba1c": "%"},
    ),
    Example(
        "ohio",
        msg("Children’s wheeze over four years"),
        "Fitzmaurice & Laird 1993",
        labels={"resp": msg("Wheeze"), "id": msg("Child"), "age": msg("Age minus 9"), "smoke": msg("Mother smokes")},
        units={"age": msg("years")},
        levels={"resp": NO_YES, "smoke": NO_YES},
    ),
    Example(
        "infert",
        msg("Infertility: a matched case-control study"),
        "Trichopoulos et al. 1976",
        labels={
            "case": msg("Infertility"),
            "spontaneous": msg("Miscarriages"),
            "induced": msg("Induced abortions"),
            "stratum": msg("Matched set"),
        },
        levels={"case": NO_YES},
    ),
    Example(
        "lung",
        msg("Survival in advanced lung cancer"),
        "Loprinzi et al. 1994",
        labels={
            "inst": msg("Institution"),
            "time": msg("Follow-up"),
            "status": msg("Death"),
            "age": msg("Age"),
            "sex": msg("Sex"),
            "ph.ecog": msg("ECOG score"),
            "ph.karno": msg("Karnofsky score"),
            "wt.loss": msg("Weight loss"),
        },
        units={"time": msg("days"), "age": msg("years"), "wt.loss": "lb"},
        levels={"status": NO_YES, "sex": (msg("Male"), msg("Female"))},
    ),
    Example(
        "pbc",
        msg("Biliary cirrhosis: death, or a transplant first"),
        "Dickson et al. 1989",
        labels={
            "time": msg("Follow-up"),
            "status": msg("Status"),
            "trt": msg("Treatment"),
            "age": msg("Age"),
            "sex": msg("Sex"),
            "ascites": msg("Ascites"),
            "bili": msg("Bilirubin"),
            "albumin": msg("Albumin"),
            "stage": msg("Stage"),
        },
        units={"time": msg("days"), "age": msg("years"), "bili": "mg/dL", "albumin": "g/dL"},
        levels={
            "status": (msg("Censored"), msg("Transplant"), msg("Death")),
            "trt": (msg("Penicillamine"), msg("Placebo")),
            "sex": (msg("Female"), msg("Male")),
            "ascites": NO_YES,
        },
    ),
    Example(
        "transplant",
        msg("Heart transplants: an exposure that starts during follow-up"),
        "Crowley & Hu 1977",
        labels={
            "stop": msg("Follow-up"),
            "event": msg("Death"),
            "age": msg("Age minus 48"),
            "surgery": msg("Earlier bypass"),
            "transplant": msg("Transplant"),
        },
        units={"start": msg("days"), "stop": msg("days"), "age": msg("years")},
        levels=dict.fromkeys(("event", "surgery", "transplant"), NO_YES),
    ),
    Example(
        "fev",
        msg("Lung function: a simulated trial with four visits"),
        msg("Simulated: no real patients"),
        labels={
            "USUBJID": msg("Patient"),
            "AVISIT": msg("Visit"),
            "ARMCD": msg("Arm"),
            "SEX": msg("Sex"),
            "FEV1_BL": msg("FEV1 at baseline"),
            "FEV1": msg("FEV1"),
        },
        levels={"ARMCD": (msg("Placebo"), msg("Treatment")), "SEX": (msg("Female"), msg("Male"))},
    ),
    Example(
        "rotterdam",
        msg("Hormonal therapy in breast cancer: an observational cohort"),
        "Royston & Altman 2013",
        labels={
            "year": msg("Year of surgery"),
            "age": msg("Age"),
            "meno": msg("Menopause"),
            "size": msg("Tumour size"),
            "grade": msg("Tumour grade"),
            "nodes": msg("Positive nodes"),
            "pgr": msg("Progesterone receptors"),
            "er": msg("Oestrogen receptors"),
            "hormon": msg("Hormonal therapy"),
            "chemo": msg("Chemotherapy"),
            "rtime": msg("Follow-up for recurrence"),
            "recur": msg("Recurrence"),
            "dtime": msg("Follow-up"),
            "death": msg("Death"),
        },
        units={"age": msg("years"), "pgr": "fmol/l", "er": "fmol/l", "rtime": msg("days"), "dtime": msg("days")},
        levels={
            **dict.fromkeys(("meno", "hormon", "chemo", "recur", "death"), NO_YES),
            "grade": (msg("Grade 2"), msg("Grade 3")),
        },
    ),
    Example("penicillin", msg("Penicillin: crossed groups"), "Davies & Goldsmith 1972"),
    Example("pastes", msg("Paste strength: nested groups"), "Davies & Goldsmith 1972"),
    Example("dyestuff2", msg("Dyestuff: a group variance of zero"), "Box & Tiao 1973"),
    Example(
        "grips",
        msg("Hand-force curves: 120 simulated people"),
        msg("Simulated: no real patients"),
        labels={"diagnosis": msg("Diagnosis (simulated)"), "age": msg("Age"), "sex": msg("Sex")},
        units={"age": msg("years")},
        levels={"diagnosis": (msg("Arthritis"), msg("Healthy"))},
    ),
)
EXAMPLES = {example.key: example for example in _EXAMPLES}
