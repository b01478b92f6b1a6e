"""Simulated hand-force curves. `python -m tests.simulated_grips` rewrites the bundled example."""

import csv

import numpy as np

from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table

SECONDS = 15.0


def squeeze(times, start, hold, peak, rise, fatigue):
    """Force builds up exponentially, tires while it is held, and is let go."""
    held = np.clip(times - start, 0, hold)
    released = np.maximum(times - start - hold, 0)
    return peak * (1 - np.exp(-((held / rise) ** 2))) * np.exp(-fatigue * held - (released / 0.25) ** 2)


def grip(generator, times, severity, strength=300.0):
    """Three squeezes in newtons, each when the person is ready. Disease weakens, slows and tires them."""
    peak = strength * generator.lognormal(0, 0.14) * (1 - 0.3 * severity)
    rise = generator.lognormal(np.log(0.32), 0.1) * (1 + 0.9 * severity)
    fatigue = generator.lognormal(np.log(0.04), 0.3) + 0.08 * severity
    starts = np.array([1.2, 5.6, 10.0]) + generator.uniform(-0.6, 0.6) + generator.uniform(-0.4, 0.4, 3)
    force = sum(
        squeeze(times, start, generator.uniform(2, 2.9), peak * generator.normal(1 - 0.03 * n, 0.03), rise, fatigue)
        for n, start in enumerate(starts)
    )
    return force + generator.normal(0, 2.5, len(times))


def people(count, seed, points=151):
    """Times, and for each person: id, diagnosis, age, sex and curve."""
    generator, times = np.random.default_rng(seed), np.linspace(0, SECONDS, points)
    rows = []
    for number in range(1, count + 1):
        ill, man, age = number % 2 == 0, generator.random() < 0.3, round(generator.uniform(35, 78))
        strength = (370 if man else 270) * (1 - 0.006 * (age - 55))
        curve = grip(generator, times, ill * generator.uniform(0.15, 1), strength)
        rows.append((f"S{number:03}", "arthritis" if ill else "healthy", age, "M" if man else "F", curve))
    return times, rows


def wide_table(count, points):
    times, rows = people(count, seed=1, points=points)
    ids, diagnoses, _, _, curves = map(np.array, zip(*rows, strict=True))
    return make_table(id=ids, diagnosis=diagnoses, **dict(zip(map(str, times), curves.T, strict=True)))


def write_person(folder, name, generator, diagnosis, age, sex):
    """Three squeezes of each hand. Arthritis weakens and slows them; myasthenia tires them."""
    times = np.linspace(0, 6, 121)
    strength = (370 if sex == "M" else 270) * (1 - 0.006 * (age - 55)) * generator.lognormal(0, 0.12)
    slow, tired = (generator.uniform(0.3, 1) * (diagnosis == each) for each in ("arthritis", "myasthenia"))
    rise = generator.lognormal(np.log(0.32), 0.15) * (1 + 0.9 * slow)
    fatigue = generator.lognormal(np.log(0.04), 0.4) + 0.12 * tired
    for hand, share in (("L", 0.9), ("R", 1.0)):
        for number in (1, 2, 3):
            peak = strength * share * (1 - 0.3 * slow) * generator.normal(1, 0.04)
            force = squeeze(times, generator.uniform(0.5, 1.4), generator.uniform(2.6, 3.4), peak, rise, fatigue)
            samples = np.column_stack([times, force + generator.normal(0, 2, len(times))])
            path = folder / f"{name}_{hand}_{number}.csv"
            np.savetxt(path, samples, "%.2f", ",", header="Time (s),Force (N)", comments="")


def write_study(folder, count=45, seed=5):
    """A folder of recordings of two hands and three diagnoses, with the table of its people."""
    generator, rows = np.random.default_rng(seed), ["patient,diagnosis,age,sex"]
    folder.mkdir()
    for number in range(1, count + 1):
        diagnosis = ("healthy", "arthritis", "myasthenia")[number % 3]
        person = diagnosis, round(generator.uniform(35, 78)), "M" if generator.random() < 0.4 else "F"
        write_person(folder, f"P{number:03}", generator, *person)
        rows.append(",".join(map(str, (f"P{number:03}", *person))))
    (folder / "patients.csv").write_text("\n".join(rows))


if __name__ == "__main__":
    times, rows = people(120, seed=2027)
    with EXAMPLES["grips"].path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "diagnosis", "age", "sex", *(f"{time:.1f}" for time in times)])
        writer.writerows([*person, *(f"{force:z.1f}" for force in curve)] for *person, curve in rows)
