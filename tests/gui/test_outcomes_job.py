"""One trial's count and grade, through the one door, with real clicks."""

from analysis.core.text import render


def test_the_outcome_chooses_the_model_and_the_terms_stay(user):
    user.open_example("admissions")
    user.menu("Regression", "Any outcome: let Clinistat propose the model")
    user.assign("outcome", "admissions")
    user.assign("terms", "programme", "age")
    user.assign("person_time", "years")
    user.wait()
    assert render(user.page.result.title) == "Negative binomial regression: Hospital admissions"
    assert "the rate ratio was 0.59" in user.words()
    user.screenshot("outcomes-1-count")

    user.assign("outcome", "nyha")
    user.wait()
    user.screenshot("outcomes-2-grades")
    assert "odds ratio of a higher grade was 0.46" in user.words()
    user.press("Analyse as categories without an order")
    user.wait()
    assert (user.page.options.model, user.page.options.terms) == ("multinomial", ("programme", "age"))
    user.screenshot("outcomes-3-categories")

    user.press("Analyse as ordered grades")
    user.wait()
    user.unfold("exposure")
    user.assign("exposure", "programme")
    user.wait()
    user.screenshot("outcomes-4-bars")
    user.assign("subgroups", "diabetes", "age")
    user.wait()
    assert "p for interaction" in user.words()
    user.screenshot("outcomes-5-subgroups")
