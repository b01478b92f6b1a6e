"""What an analysis is called in lists."""

from analysis.core.errors import Refusal
from analysis.core.options import changed, variables_used
from analysis.core.text import render
from analysis.data.project import Analysis
from analysis.procedures import registry
from analysis.reports.written import one_line


def default_name(analysis: Analysis) -> str:
    """A menu entry reads “question: method”; this is the method."""
    entry = registry.REGISTRY.get(analysis.procedure)
    method = render(entry.title).rpartition(":")[2].strip() if entry else analysis.procedure
    return method[:1].upper() + method[1:]


def variables_in(analysis: Analysis) -> list[str]:
    try:
        options = registry.read_options(analysis.procedure, analysis.options)
    except Refusal:
        return []
    return variables_used(changed(options, id=""))


def variables_of(analysis: Analysis) -> str:
    return ", ".join(variables_in(analysis))


def full_name(analysis: Analysis) -> str:
    return one_line(" — ".join(filter(None, (analysis.name or default_name(analysis), variables_of(analysis)))))
