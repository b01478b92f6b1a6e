import numpy as np
import pytest

from analysis.core.errors import Refusal
from analysis.data.formula.evaluate import evaluate
from analysis.data.formula.functions import BY_NAME
from analysis.data.formula.syntax import renamed
from analysis.data.table import Table, make_table
from tests.prepare.ward import NA, dates, shown, ward


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + 2 * 3", 7),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("10 - 4 - 3", 3),
        ("8 ÷ 4 × 2 − 1", 3),
        ("0,5 + 0.25", 0.75),
        ("ln(0,5 * 2)", 0),
        ("if(2>1,1,0)", 1),
        ("SI(2 > 1,5 ; 0,25 ; 0)", 0.25),
        ("log(exp(2)) + log10(100) + log2(8) + racine(16) + abs(-1)", 12),
        ("round(2.5) + arrondi(-2.5)", 0),
        ("round(1.005; 2)", 1.01),
        ("floor(-1.5)", -2),
        ("max(1; 5; 3) + min(4, 2) + moyenne(1; 2) + somme(1; 1)", 10.5),
        ("0.1 + 0.2 = 0.3", 1),
        ("81 / 1.8^2 < 25", 0),
        ("non 1 > 2 et 1 > 2 ou 1 <> 2", 1),
        ("3 > 2 > 1", 1),
        ("1 < 5 < 3", 0),
        ('jours("2024-02-01"; "2024-03-01")', 29),
        ('âge("2000-03-01"; "2025-02-28")', 24),
        ('age("2000-03-01"; "2025-03-01")', 25),
        ('année("1969-12-31")', 1969),
        ('years("2020-01-01"; "2024-01-01")', 4),
        ("log(0)", NA),
        ("1 / 0", NA),
    ],
)
def test_constants(formula, expected):
    np.testing.assert_allclose(evaluate(formula, make_table(x=[0, 0])).numbers, [expected] * 2)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("age >= 65", "0,1,,0,1,0"),
        ("not age >= 65", "1,0,,1,0,1"),
        ('age >= 65 or sex = "f"', "1,1,1,,1,1"),
        ('age >= 65 and sex = "M"', "0,1,0,0,1,0"),
        ("sex != « M »", "1,0,1,,0,1"),
        ("18 < age <= 65", "1,0,,1,1,0"),
        ('if(age >= 65; "old"; "young")', "young,old,,young,old,young"),
        ('if(age > 60; age; "")', ",71,,,65,"),
        ("if(weight_0 > 57; age; 0)", "34,71,0,58,65,18"),
        ("age^0", "1,1,,1,1,1"),
        ("max(weight_0; weight_6)", "61,81,,90,72,66"),
        ("first(weight_6; weight_0)", "61,79,55,88,70,66"),
        ("missing(age) + manquant(sex)", "0,0,1,1,0,0"),
        ('seen - "2024-12-31"', "-306,15,,60,0,181"),
        ("seen + 1", "2024-03-01,2025-01-16,,2025-03-02,2025-01-01,2025-07-01"),
        ("seen + 1e9", ",,,,,"),
        ('seen >= "2025-01-15"', "0,1,,1,0,1"),
        ('id = "002"', "0,1,0,0,0,0"),
        ("id <> 2", "1,0,1,1,1,1"),
    ],
)
def test_missing_values_propagate_as_in_r(formula, expected):
    assert ",".join(shown(evaluate(formula, ward()))) == expected


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("Agee + 1", "Did you mean age"),
        ("age +", "not finished"),
        ("(age", "not finished"),
        ("age age", "character 5"),
        ("[age", "does not close"),
        ("max(age,0,5)", "one number or two"),
        ("sex + 1", "must hold numbers"),
        ('sex = "Female"', "no level “Female”"),
        ('age = ""', "missing(variable)"),
        ("age and 1", "condition is needed"),
        ("seen * 2", "date cannot be used"),
        ('seen > "03/04/2025"', "year first"),
        ("__import__('os')", "no function"),
        ("if(age > 1; 2)", "too few"),
        ("(" * 400 + "1" + ")" * 400, "too long"),
        ("1" + "+1" * 400, "too long"),
    ],
)
def test_mistakes_are_named(formula, words):
    with pytest.raises(Refusal) as refusal:
        evaluate(formula, ward())
    assert words in str(refusal.value)


def test_names_with_spaces_accents_and_brackets():
    table = Table((*make_table(**{"Poids [kg]": [80], "créat": [2], "et": [1]}).columns, dates("né le", "2000-01-01")))
    assert evaluate("[Poids [kg]]] / créat + [et] + year([né le])", table).values.tolist() == [2041]


def test_renaming_touches_only_the_variable():
    assert renamed('age(age; "age") + [age] + ages', "age", "Âge (ans)") == (
        'age([Âge (ans)]; "age") + [Âge (ans)] + ages'
    )


def random_formula(rng, depth=3):
    leaves = [*ward().names, "1", "0", "2,5", "1e400", '""', '"F"', '"2025-01-01"']
    if not depth or rng.random() < 0.2:
        return rng.choice(leaves)
    if rng.random() < 0.5:
        sign = rng.choice(["+", "-", "*", "/", "^", "=", "<>", "<", "and", "or", "and not", "* -"])
        return f"({random_formula(rng, depth - 1)} {sign} {random_formula(rng, depth - 1)})"
    name = rng.choice(list(BY_NAME))
    return f"{name}({'; '.join(random_formula(rng, depth - 1) for _ in range(BY_NAME[name].arity.start))})"


@pytest.mark.parametrize("rows", [0, 1, 6])
def test_random_and_mutated_formulas_give_a_column_or_a_message(rows):
    rng, table, computed = np.random.default_rng(rows), ward().take(np.arange(rows)), 0
    for _ in range(1500):
        text = list(random_formula(rng, rng.integers(1, 4)))
        if rng.random() < 0.3:
            text[rng.integers(len(text))] = rng.choice(list("()[]\"';,.e-é²\n\0 9"))
        try:
            column = evaluate("".join(text), table)
        except Refusal as refusal:
            assert str(refusal)
        else:
            computed += 1
            assert len(shown(column)) == rows
    assert computed > 100
