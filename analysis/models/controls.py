"""The roles, groups and lists of choices that the options of models are made of."""

from typing import Annotated

from analysis.core.options import Custom, Duration, LevelOf, Role, Value
from analysis.core.text import msg

ESTIMATION = msg("Estimation and grouped data")
MISSING = msg("Missing values")
MOST_IMPUTATIONS = 1000
LOG_OUTCOME = msg("Logarithm of the outcome")
BinaryOutcome = Annotated[str, Role(msg("Outcome (yes/no)"), wants="binary", required=True)]
Event = Annotated[Value | None, LevelOf(msg("Event"), "outcome", hint=msg("The value whose risk is modelled."))]
MeasuredOutcome = Annotated[str, Role(msg("Outcome"), wants="continuous", required=True)]
CountedOutcome = Annotated[str, Role(msg("Outcome (a count)"), wants="continuous", required=True)]
Status = Annotated[
    str, Role(msg("Status"), hint=msg("How follow-up ended: with the event, or not."), wants="binary", required=True)
]
COMPETING = Custom(
    msg("Competing events"), "competing", hint=msg("Other ends of follow-up, after which the event cannot happen.")
)
LATE_ENTRY = msg("Strata and timing")
ENTRY = Role(
    msg("Entry time"),
    hint=msg("When each row comes under observation, on the same scale as the time."),
    wants="continuous",
    group=LATE_ENTRY,
)
ONSET = Role(
    msg("Start of that exposure"),
    hint=msg("A date, or a time since entry. It is empty for those never exposed."),
    group=LATE_ENTRY,
)
LANDMARK = Duration(
    msg("Landmark"),
    0,
    1e9,
    msg("None"),
    hint=msg("Time is counted from then, among those still followed, with their exposure as it then stood."),
    group=LATE_ENTRY,
)

TIES = {"efron": "Efron", "breslow": "Breslow"}
HAZARDS = {
    "cause_specific": msg("The cause-specific hazard (Cox)"),
    "subdistribution": msg("The cumulative incidence (Fine–Gray)"),
}
LINKS = {"logit": msg("Logit"), "probit": msg("Probit"), "log": msg("Log: risk ratios (modified Poisson)")}
DISTRIBUTIONS = {
    None: msg("Chosen from the data"),
    "poisson": "Poisson",
    "negative_binomial": msg("Negative binomial"),
}
METHODS = {
    "reml": msg("Restricted maximum likelihood (REML)"),
    "ml": msg("Maximum likelihood"),
    "firth": msg("Firth’s penalty"),
}
ERRORS = {
    None: msg("Chosen from the data"),
    "model": msg("From the model"),
    "robust": msg("Robust"),
    "cluster": msg("Robust, by cluster"),
    "scaled": msg("Scaled for overdispersion"),
}
CORRECTIONS = {
    "small_sample": msg("Bias-reduced, with Satterthwaite’s df"),
    "none": msg("None, as in Stata and geepack"),
}
CORRELATIONS = {
    "exchangeable": msg("Constant (exchangeable)"),
    "ar1": msg("Fading with time (AR1)"),
    "independence": msg("None assumed (independence)"),
}
LAYOUTS = {"long": msg("A row for each visit"), "wide": msg("A column for each visit")}
COVARIANCES = {
    "unstructured": msg("Unstructured"),
    "ar1": msg("Fading with time (AR1)"),
    "compound": msg("Constant (compound symmetry)"),
}
RESIDUALS = {"independent": msg("Independent"), "ar1": msg("Alike when close in time (AR1)")}
