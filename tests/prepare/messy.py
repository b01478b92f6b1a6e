"""An invented ward's workbook, clean and as it would really be kept."""

from datetime import date, timedelta

import numpy as np
from openpyxl import Workbook


def clean_rows(count=120, seed=0):
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(1, count + 1):
        admitted = date(2022, 1, 1) + timedelta(int(rng.integers(700)))
        rows.append(
            {
                "patient id": number,
                "sex": str(rng.choice(["F", "M"])),
                "birth": date(1935, 1, 1) + timedelta(int(rng.integers(20_000))),
                "admission": admitted,
                "discharge": admitted + timedelta(int(rng.integers(1, 30))),
                "weight": round(float(rng.lognormal(np.log(72), 0.2)), 1),
                "height": int(rng.normal(168, 9)),
                "crp": round(float(rng.lognormal(2.5, 1.3)), 1) + 0.1,
                "bp": f"{int(rng.normal(135, 15))}/{int(rng.normal(80, 8))}",
                "diabetes": str(rng.choice(["Oui", "Non"], p=[0.3, 0.7])),
                "smoker": str(rng.choice(["Oui", "Non"])),
                "ward": str(rng.choice(["Cardiologie", "Néphrologie", "Neurologie"])),
            }
        )
    return rows


def messy_rows():
    rows = clean_rows()
    rows[3]["diabetes"], rows[8]["smoker"], rows[9]["smoker"] = "Nno", "Ouii", "0"
    rows[11]["ward"] = "Cardiolgie"
    rows[14]["weight"], rows[20]["height"] = 650, rows[20]["height"] / 100
    rows[25]["admission"], rows[25]["discharge"] = rows[25]["discharge"], rows[25]["admission"]
    rows[30]["discharge"] = date.today() + timedelta(400)
    rows += [rows[40], {**rows[50], "crp": 3.3}, {**rows[60], "patient id": 500, "crp": None}]
    return [{**row, "centre": "Lyon"} for row in rows]


def write(path, rows):
    book = Workbook()
    for line in (list(rows[0]), *(list(row.values()) for row in rows)):
        book.active.append(line)
    book.save(path)
    return path
