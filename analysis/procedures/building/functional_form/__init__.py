"""The form of a continuous variable in any model."""

from collections.abc import Iterator

from analysis.blocks.building.checks import comparison_methods, model_facts, variable_notices
from analysis.blocks.building.forms import FORMS
from analysis.blocks.building.links import open_model
from analysis.blocks.model.checks import fit_notices
from analysis.blocks.model.wording import coding_methods
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.models.powers import CLOSED_TEST_LEVEL, STRAIGHT_LINE
from analysis.procedures.base import Procedure
from analysis.procedures.building.functional_form.blocks import (
    closed_test_table,
    form_name,
    forms_table,
    overlay,
    quantile_blocks,
)
from analysis.procedures.building.functional_form.forms import FormFits
from analysis.procedures.building.functional_form.options import FormOptions
from analysis.results.result import Answer, Result, Section, Sentences


def compute(table: Table, options: FormOptions) -> Result:
    study = FormFits(table, options)
    design, title = study.linear.design, study.sample[study.name].title
    groups = tuple(quantile_blocks(study))
    sections = (
        Section(msg("Shape of the effect"), (overlay(study), forms_table(study), _conclusion(study, options))),
        Section(msg("Fractional polynomials"), (closed_test_table(study),)),
        *([Section(FORMS["quantiles"], groups)] if groups else []),
    )
    adjusters = [design.term_title(term) for term in design.terms[1:]]
    adjusted = (msg("Adjusted for: {terms}.", terms=adjusters),) if adjusters else ()
    method = msg(
        "The form of {name} was examined with quantile groups, a restricted cubic spline, and fractional polynomials "
        "chosen by the closed test at the 5% level.",
        name=title,
    )
    codings = coding_methods(coding for name, coding in design.codings.items() if name != study.name)
    return Result(
        msg("Form of {name} for {outcome}", name=title, outcome=study.outcome.title),
        study.sample.flow,
        sections,
        (*fit_notices(study.linear, options), *variable_notices(design, options, study.outcome)),
        (*model_facts(study.linear), *adjusted),
        (method, *adjusted, *codings, *comparison_methods(study.linear)),
        answer=Answer(supporting=True),
    )


def _conclusion(study: FormFits, options: FormOptions) -> Sentences:
    """Groups are not offered: the course warns against keeping them in a final model."""
    terms = (study.name, *(term for term in options.terms if term != study.name))
    actions = tuple(
        open_model(
            msg("Adopt: {form}", form=form_name(shape)),
            options,
            terms=terms,
            variables=options.variables | {study.name: shape.variable},
        )
        for form, shape in study.shapes.items()
        if form != "quantiles"
    )
    return Sentences("conclusion", tuple(_conclusion_lines(study, options)), actions)


def _conclusion_lines(study: FormFits, options: FormOptions) -> Iterator[Text]:
    search = study.search
    p = search.test(search.second_degree, search.linear).p
    if search.chosen.powers == STRAIGHT_LINE:
        yield msg("No fractional polynomial does clearly better than the straight line (p {p:p_is}).", p=p)
    else:
        powers = search.chosen.powers
        yield msg("A straight line is not enough (p {p:p_is}). Powers chosen: {powers:short}.", p=p, powers=powers)
    overall = search.test(search.second_degree, search.omitted).p
    if overall >= CLOSED_TEST_LEVEL:
        yield msg("Allowing for the search, the variable's association is not significant (p {p:p_is}).", p=overall)
    if any(not isinstance(term, str) and study.name in term for term in options.terms):
        yield msg("The variable's interactions were set aside here; they return when you adopt a form.")
    yield msg("The p-values of a model that adopts one of these forms do not allow for this search.")


PROCEDURE = Procedure(
    FormOptions, compute, "lbw", FormOptions(model="logistic", outcome="low", studied="lwt", terms=("age", "smoke"))
)
