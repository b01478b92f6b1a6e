"""Where the command line's results go."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analysis.core.errors import Refusal
from analysis.core.files import real_path, write_whole
from analysis.core.text import Message, msg, render
from analysis.data.table import Table
from analysis.reports.reported import Reported
from analysis.reports.study import Study
from analysis.reports.text import result_text
from analysis.results.json_output import encode, result_json

SUFFIXES = (".json", ".html", ".docx", ".pdf", ".R")


@dataclass(frozen=True)
class Output:
    """A file or, without one, standard output."""

    path: Path | None
    language: str
    # Reports need Qt to draw their figures, so the caller provides `gui.reports.export_report`.
    export_report: Callable[..., None]

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse before the work what would be refused after it."""
        if self.path is None:
            return
        if self.path.exists() and any(each.exists() and self.path.samefile(each) for each in inputs):
            raise Refusal(msg("The result would overwrite “{name}”. Choose another name.", name=self.path.name))
        if self.is_script:
            from analysis.scripts.export import data_folder

            for each in (each for each in inputs if real_path(each).parent == real_path(data_folder(self.path))):
                raise Refusal(msg("The result would overwrite “{name}”. Choose another name.", name=each.name))
        if self.path.suffix.lower() not in map(str.lower, SUFFIXES):
            raise Refusal(msg("The name after --out must end with one of {suffixes}.", suffixes=SUFFIXES))
        if not self.path.parent.is_dir():
            raise Refusal(msg("The folder “{name}” does not exist.", name=str(self.path.parent)))

    @property
    def is_script(self) -> bool:
        return self.path is not None and self.path.suffix.upper() == ".R"

    def write_script(self, table: Table, analyses: Iterable[tuple[str, dict[str, Any], str]]) -> list[Message]:
        """Of each analysis: its key, its options and its name. Returns remarks on those that it does not check."""
        from analysis.scripts.export import Asked, export_script

        assert self.path is not None
        return export_script(self.path, table, [Asked(*each) for each in analyses], self.language)

    def write_one(self, analysis: Reported) -> None:
        self._write([analysis], lambda: self._json(analysis), Study())

    def write_all(self, analyses: list[Reported], study: Study, remarks: list[Message]) -> None:
        def document() -> dict[str, Any]:
            each = [{"analysis": one.procedure, "name": one.name, **self._json(one)} for one in analyses]
            return {"remarks": [render(remark, self.language) for remark in remarks], "analyses": each}

        self._write(analyses, document, study)

    def _write(self, analyses: list[Reported], document: Callable[[], dict[str, Any]], study: Study) -> None:
        if self.path is None:
            print("\n".join(map(self._text, analyses)), end="", flush=True)
        elif self.path.suffix.lower() == ".json":
            write_whole(self.path, encode(document()))
        else:
            self.export_report(self.path, analyses, self.language, study)

    def _json(self, analysis: Reported) -> dict[str, Any]:
        if isinstance(analysis.result, Refusal):
            return {"refusal": render(analysis.result.message, self.language)}
        return result_json(analysis.result, self.language)

    def _text(self, analysis: Reported) -> str:
        if isinstance(analysis.result, Refusal):
            return ""
        named = replace(analysis.result, title=analysis.name) if analysis.name else analysis.result
        return result_text(named, self.language)
