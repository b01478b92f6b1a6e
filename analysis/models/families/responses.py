"""The two responses that several families share."""

from analysis.design.sample import Sample
from analysis.models.family import Family, Fitted
from analysis.models.outcome import LogMeasured, Measured, Outcome, read_measurement
from analysis.models.spec import ModelSpec
from analysis.models.yes_no import BY_LINK, counted_outcome, counted_rows


class MeasuredFamily(Family[Fitted]):
    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return LogMeasured if spec.log_outcome else Measured

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return read_measurement(sample, spec.outcome, log=spec.log_outcome)


class YesNoFamily(Family[Fitted]):
    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return BY_LINK[spec.link]

    def rows(self, sample: Sample, spec: ModelSpec) -> Sample:
        return counted_rows(sample, spec)

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return counted_outcome(sample, spec)
