"""Invented wards whose columns provoke the checks. Each takes a generator of random numbers."""

from datetime import datetime
from unittest.mock import patch

import numpy as np
import pandas as pd

from tests.simulated_grips import grip, people

FIRST_DAY, TODAY = pd.Timestamp("2021-01-01"), datetime(2030, 6, 15)


def on_their_day():
    """In late December no date in the future has its day and month swapped, so the check's clock is set."""
    return patch("analysis.data.checks.dates.datetime", now=lambda: TODAY)


def write(ward, folder, seed):
    ward(np.random.default_rng(seed)).to_csv(path := folder / "ward.csv", index=False)
    return path


def _patients(rng, n):
    return pd.DataFrame(
        {
            "patient id": np.arange(1, n + 1),
            "name": [f"Zyx{''.join(rng.choice(list('aeiouklmn'), 6))} Jo" for _ in range(n)],
            "age": rng.normal(62, 12, n).round(),
            "sex": rng.choice(["F", "M"], n),
            "treatment": rng.choice(["Drug", "Placebo"], n),
        }
    )


def _dates(days):
    return FIRST_DAY + pd.to_timedelta(np.round(days), "D")


def _yes_no(truths):
    return np.where(truths, "yes", "no")


def cohort(rng, n=240):
    ward = _patients(rng, n)
    age, treated, noise = (ward.age - 62) / 12, ward.treatment == "Drug", lambda: rng.normal(size=n)
    died, start = age + rng.logistic(size=n) > 0.5, rng.integers(700, size=n)
    weight, size = 70 + 4 * age + 8 * noise(), rng.lognormal(3, 0.7, n)
    return ward.assign(
        centre=rng.choice(["Lyon", "Lille", "Brest", "Pau", "R&D", "Metz"], n),
        died=_yes_no(died),
        weight=weight.round(1),
        pounds=(2.2 * weight + noise()).round(1),
        months=12 * ward.age,
        year=rng.integers(2010, 2022, n),
        code=rng.integers(1, 5, n),
        ratio=(0.9 + 0.03 * noise()).round(3),
        platelets=rng.normal(250, 90, n).round(),
        crp=np.exp(2 + age / 2 + noise()).round(1) + 0.1,
        albumin=np.where(rng.random(n) < 0.3, np.nan, (40 - 2 * died + 4 * noise()).round(1)),
        dose=(50 + np.where(treated, 2, 15) * noise()).round(),
        ventilated=_yes_no(died & (rng.random(n) < 0.2)),
        # The sexes differ in the last grade alone.
        colour=np.where(rng.random(n) < 0.5, "amber", np.where((ward.sex == "F") ^ (noise() > 1.2), "red", "green")),
        stage=np.where(treated, rng.choice([1, 2, 3], n, p=[0.45, 0.1, 0.45]), rng.choice([1, 2, 2, 2, 2, 3], n)),
        admission=_dates(start),
        last_news=_dates(start + rng.integers(30, 900, n)),
        falls=rng.negative_binomial(1, 0.2, n),
        cigarettes=rng.poisson(12, n) * (rng.random(n) < 0.6),
        teeth=20,
        decayed=rng.binomial(20, rng.beta(2, 3, n)),
        scan=np.where(rng.random(n) < 0.1, "doubtful", np.where(died ^ (noise() > 1), "positive", "negative")),
        smear=(died ^ (noise() > 1)).astype(int),
        culture=(died ^ (noise() > 1)).astype(int),
        side=rng.choice(["inner", "outer"], n),
        size_a=size.round(1),
        size_b=(size * rng.lognormal(0.1, 0.15, n)).round(1),
        # Given to the old, so that the treated lack controls; and to the extremes of weight.
        surgery=_yes_no(2.5 * age + rng.logistic(size=n) > 0),
        diet=_yes_no(((weight - 70) / 7) ** 2 + rng.logistic(size=n) > 2),
        postoperative_pain=rng.normal(40, 10, n).round(),
    )


def follow_up(rng, n=240):
    """The drug's hazard starts high and falls; a graft is given to those who live to get it."""
    ward = _patients(rng, n)
    days = np.ceil(400 * rng.weibull(np.where(ward.treatment == "Drug", 0.6, 2.5)))
    end, wait = rng.uniform(100, 1200, n).round(), np.ceil(rng.exponential(200, n))
    followed, cause = np.minimum(days, end), rng.choice(["relapse", "death", "amputation"], n, p=[0.7, 0.2, 0.1])
    return ward.assign(
        **{"follow-up (days)": followed},
        relapse=_yes_no(days <= end),
        status=np.where(days <= end, cause, "censored"),
        graft=_yes_no(wait < followed),
        wait=np.where(wait < followed, wait, np.nan),
        cured=_yes_no((days > end) & (rng.random(n) < 0.6)),
        falls=rng.poisson(followed / 100),
        infection=_yes_no((followed > np.sort(followed)[-4]) | (rng.random(n) < 0.1)),
    )


def visits(rng, n=48):
    """Four visits of each patient, in twelve centres."""
    ward = _patients(rng, n).assign(centre=[f"C{k % 12}" for k in range(n)], bed=np.arange(n) // 12 + 1)
    ward = ward.loc[ward.index.repeat(4)].assign(week=np.tile([0, 4, 8, 12], n), eye=np.tile(["left", "right"], 2 * n))
    level, slope, frailty = rng.normal(size=(3, n)).repeat(4, axis=1)
    noise, week = lambda: rng.normal(size=4 * n), ward.week.to_numpy()
    # With a mean of zero in each patient, so that the variance between them is estimated at zero.
    within = (lambda each: (each - each.mean(axis=1, keepdims=True)).ravel())(noise().reshape(n, 4))
    return ward.assign(
        session=np.arange(4 * n) // 2,
        weight=(70 + 8 * level + slope * week + noise()).round(1),
        pulse=(70 + 5 * within).round(1),
        gain=(slope * week + within).round(2),
        pain=(50 + 2 * level * (4 + week) + within).round(1),
        wheeze=_yes_no(level + noise() > 0.3),
        seizures=rng.poisson(np.exp(1.5 + frailty / 2 + noise())),
        load=level * (1 + week),
        first=np.tile([1, 0, 0, 0], n),
    )


def beds(rng):
    """Patients are numbered from 1 in each centre."""
    return visits(rng, 72).assign(**{"patient id": lambda ward: ward.bed}).drop(columns=["name", "bed"])


def before_and_after(rng, n=60):
    ward, before = _patients(rng, n), rng.normal(140, 12, n)
    return ward.assign(before=before.round(), after=(before + rng.normal(-5, 8, n)).round())


def grips(rng, n=18):
    """Three diagnoses, none named healthy, and no units."""
    times, rows = people(n, seed=rng.integers(10**6), points=41)
    curves = pd.DataFrame([row[-1].round(1) for row in rows], columns=[f"{time:g}" for time in times])
    return _patients(rng, n).assign(diagnosis=np.resize(["A", "B", "C"], n)).join(curves)


def two_hands(rng, n=12):
    times, ward = np.linspace(0, 15, 41), _patients(rng, n).assign(diagnosis=np.resize(["healthy", "arthritis"], n))
    ward = ward.assign(**{"affected side": np.resize(["", "L", "", "R"], n)})
    ward = ward.loc[ward.index.repeat(2)].assign(hand=np.tile(["L", "R"], n)).reset_index(drop=True)
    curves = [grip(rng, times, float(is_ill)).round(1) for is_ill in ward.hand == ward["affected side"]]
    return ward.join(pd.DataFrame(curves, columns=[f"{time:g}" for time in times]))


def _with_traits(rng, ward):
    each = ward["patient id"].to_numpy() - 1
    return ward.assign(
        birth=_dates(-rng.integers(15_000, 30_000, each.max() + 1))[each],
        height=rng.normal(168, 9, each.max() + 1).round()[each],
    )


def slips(rng, n=120):
    """One of each slip that the check of the data can mend."""
    start = rng.integers(700, size=n)
    ward = _with_traits(rng, _patients(rng, n)).assign(
        admission=_dates(start),
        discharge=_dates(start + rng.integers(1, 30, n)),
        weight=rng.normal(72, 9, n).round(1),
        temperature=rng.normal(37.2, 0.5, n).round(1),
        systolic=rng.normal(140, 10, n).round(),
        diastolic=rng.normal(80, 7, n).round(),
        ward=rng.choice(["Cardiology", "Nephrology", "Neurology"], n),
        crp=rng.lognormal(2, 1, n).round(1).astype(object),
        smoker=rng.choice(["yes", "no"], n),
        scan=_dates(start + 40),
        constant=1,
    )
    ward.loc[1, ["admission", "discharge"]] = ward.discharge[1], ward.admission[1]
    ward.loc[2, ["systolic", "diastolic"]] = 78, 142
    ward.loc[3, "birth"] = TODAY + pd.Timedelta(days=9000)
    ward.loc[11, "scan"] = TODAY.replace(month=11, day=2)
    ward.loc[4, "weight"], ward.loc[5, "temperature"] = 720, 99.1
    ward.loc[6, "ward"], ward.loc[7, "smoker"], ward.loc[8:10, "crp"] = "Cardiolgy", "/", "<2"
    again = ward.loc[[20]], ward.loc[[21]].assign(weight=80), ward.loc[[22]].assign(**{"patient id": 500})
    ward = pd.concat([ward, *again], ignore_index=True).astype({"patient id": "Int64"})
    ward.loc[30, "patient id"] = pd.NA
    return ward


def slips_between_visits(rng):
    ward = _with_traits(rng, visits(rng)).reset_index(drop=True).drop(columns=["bed", "session"])
    ward.loc[0, "sex"] = "F" if ward.sex[0] == "M" else "M"
    ward.loc[4:5, "birth"] += pd.Timedelta(days=400)
    ward.loc[12:15, ["name", "birth"]] = ward.name[8], ward.birth[8]
    return ward
