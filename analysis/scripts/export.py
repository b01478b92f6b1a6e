"""Writing a script and, in a folder beside it, its data."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis import version
from analysis.core.errors import Refusal
from analysis.core.files import replacing
from analysis.core.options import Options, from_json
from analysis.core.progress import nth_stage
from analysis.core.text import Message, Text, joined, msg
from analysis.data.table import Table
from analysis.models.kinds import with_proposed_model
from analysis.models.spec import ModelSpec
from analysis.procedures.registry import REGISTRY, load
from analysis.results.result import Result
from analysis.scripts import agreement, counts, measurements, propensity, roc, summaries, survival, table_one
from analysis.scripts.frame import NoEqual, plain
from analysis.scripts.helpers import helpers_for
from analysis.scripts.models import model_parts
from analysis.scripts.part import Part
from analysis.scripts.study_size import study_size
from analysis.scripts.subgroups import subgroup_parts
from analysis.scripts.syntax import comment, quoted, vector

SUFFIX = ".R"
Writer = Callable[[Table, Any, Result, str], Iterable[Part]]
# By their keys in the registry. The analysis of a family needs no line here.
WRITERS: dict[str, Writer] = {
    "crude_adjusted": model_parts,
    "any_outcome": model_parts,
    "propensity": propensity.propensity,
    "table_one": table_one.table_one,
    "crosstab": counts.crosstab,
    "compare_groups": measurements.compare_groups,
    "correlation": measurements.correlation,
    "biomarker": roc.biomarker,
    "diagnostic": roc.diagnostic,
    "agreement": agreement.agreement,
    "summaries": summaries.summaries,
    "survival": survival.survival,
    "study_size": study_size,
}
# All that a command may call.
PACKAGES = (
    "cmprsk",
    "coin",
    "geepack",
    "Hmisc",
    "irr",
    "lme4",
    "lmerTest",
    "logistf",
    "MatchIt",
    "mice",
    "mmrm",
    "ordinal",
    "pROC",
    "pwr",
    "rms",
    "sandwich",
    "vcd",
    "MASS",
    "nlme",
    "nnet",
    "survival",
)
_DATA_FILE = re.compile(r"analysis-\d+(-\d+)?\.csv")
_TO_OWN_FOLDER = (
    'script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))\n'
    'if (length(script)) setwd(dirname(gsub("~+~", " ", script, fixed = TRUE)))'
)


@dataclass(frozen=True)
class Asked:
    """An analysis, as a project or an analysis file holds it."""

    procedure: str
    options: dict[str, Any]
    name: str = ""


@dataclass(frozen=True)
class Chapter:
    title: Text
    parts: Sequence[Part] = ()
    # Why it has no parts.
    unchecked: Text = ""


def chapter(table: Table, asked: Asked, language: str) -> Chapter:
    procedure, written = load(asked.procedure), list[Chapter]()

    def compute(prepared: Table, options: Options) -> Result:
        """It gets the table as the procedure does: filtered, and with identifying variables shielded."""
        result = procedure.compute(prepared, options)
        title = asked.name or result.title
        options = with_proposed_model(options, prepared) if isinstance(options, ModelSpec) else options
        try:
            parts = list(_writer(asked.procedure, options)(prepared, options, result, language))
            if getattr(options, "subgroups", ()):
                parts += subgroup_parts(prepared, options, result, language)
        except NoEqual as absent:
            written.append(Chapter(title, unchecked=absent.why))
        else:
            parts = [part for part in parts if part.compares]
            written.append(Chapter(title, parts, "" if parts else msg("It has no figure to compare.")))
        return result

    replace(procedure, compute=compute).run(table, from_json(procedure.options, asked.options))
    return written[0]


def _writer(key: str, options: Options) -> Writer:
    if key in WRITERS:
        return WRITERS[key]
    if isinstance(options, ModelSpec) and options.family.analysis == key:
        return model_parts
    raise NoEqual(msg("Scripts do not cover this kind of analysis."))


def export_script(path: Path, table: Table, analyses: Sequence[Asked], language: str) -> list[Message]:
    """Returns a remark on each analysis that the script does not check."""
    chapters = []
    for index, asked in enumerate(analyses):
        with nth_stage(index, len(analyses)):
            try:
                chapters.append(chapter(table, asked, language))
            except Refusal:
                if len(analyses) == 1:
                    raise
                title = REGISTRY[asked.procedure].title if asked.procedure in REGISTRY else asked.procedure
                chapters.append(Chapter(asked.name or title, unchecked=msg("It could not be run.")))
    remarks = [_not_checked(each) for each in chapters if each.unchecked]
    if len(remarks) == len(chapters):
        raise Refusal(joined("\n", (msg("No R script was written."), *remarks)))
    write_script(path, chapters, language)
    return remarks


def _not_checked(each: Chapter) -> Message:
    return msg("Not checked: “{title}”. {why}", title=each.title, why=each.unchecked)


def data_folder(path: Path) -> Path:
    return path.with_name(f"{path.stem} - data")


def write_script(path: Path, chapters: Sequence[Chapter], language: str) -> None:
    folder, body, files = data_folder(path), list[str](), set[str]()
    for number, each in enumerate(chapters, 1):
        heading = f"{number}. {plain(each.title, language)}"
        body += "", f"{comment(heading)} ----", f'cat("\\n====", {quoted(heading)}, "\\n")'
        body += [f"message({quoted(plain(_not_checked(each), language))})"] if each.unchecked else []
        for index, part in enumerate(each.parts, 1):
            name = f"analysis-{number}.csv" if index == 1 else f"analysis-{number}-{index}.csv"
            body += *[""] * (index > 1), *part.lines(f"{folder.name}/{name}")
            if part.data:
                files.add(name)
                _write_data(folder / name, part)
    code = "\n".join(body)
    unchecked = sum(bool(each.unchecked) for each in chapters)
    code = "\n".join([*helpers_for(code, language), code.lstrip()])
    text = "\n".join([*_opening(code, language), code, *_verdict(unchecked, language)])
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8", newline="\n")
    # An earlier export may have held variables or patients that this one leaves out.
    for stale in folder.glob("*.csv"):
        if _DATA_FILE.fullmatch(stale.name) and stale.name not in files:
            stale.unlink()


def _write_data(path: Path, part: Part) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise Refusal(msg("The result could not be written ({cause}).", cause=error.strerror or str(error))) from error
    with replacing(path) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
        part.data.write(file)


def _opening(code: str, language: str) -> Iterator[str]:
    about = msg(
        "Written by Clinistat {version}. R computes each analysis from the rows that Clinistat analysed, then compares "
        "the tables named below with those that Clinistat printed. Run it with Rscript, or in R from its own folder.",
        version=version(),
    )
    yield comment(plain(about, language))
    if needed := [name for name in PACKAGES if f"{name}::" in code or f"library({name})" in code]:
        yield f"# install.packages({vector(map(quoted, needed))})"
    yield from (_TO_OWN_FOLDER, "agreements <- logical()", "")


def _verdict(unchecked: int, language: str) -> Iterator[str]:
    differ, agree = (
        quoted(plain(text, language))
        for text in (
            msg("R and Clinistat DISAGREE. Figures that differ:"),
            msg("R and Clinistat agree. Figures compared:"),
        )
    )
    yield f"\n{comment(plain(msg('Conclusion'), language))} ----"
    yield f'if (!all(agreements)) stop({differ}, " ", sum(!agreements), " / ", length(agreements), call. = FALSE)'
    yield f'cat("\\n", {agree}, " ", length(agreements), "\\n", sep = "")'
    if unchecked:
        yield f'cat({quoted(plain(msg("Analyses not checked: {n}.", n=unchecked), language))}, "\\n")'
