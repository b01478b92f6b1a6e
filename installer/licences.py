"""The licences of everything that the installers carry, in one folder with an index."""

import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path

from installer.runtime import Package
from installer.tools import HERE, files_in, refuse_any

LICENCE_NAME = re.compile(r"licen[cs]e|copying|notice|authors", re.IGNORECASE)
# Qt's wheels hold only a note on the commercial licence. The LGPL is a supplement to the GPL, so both must be given.
QT_PACKAGES = {"pyside6_essentials", "shiboken6"}
GNU_TEXTS = Path("/usr/share/common-licenses")


@dataclass(frozen=True)
class Component:
    name: str
    version: str
    licence: str
    # Each text, by the name that it is given in the component's folder.
    texts: dict[Path, Path]


def write_licences(folder: Path, packages: Iterable[Package], libraries: Path) -> None:
    components = [*map(_of_package, packages), *map(_of_library, distributions(path=[str(libraries)]))]
    refuse_any("These come without a licence text:", (each.name for each in components if not each.texts))
    for component in components:
        for name, text in component.texts.items():
            copy = folder / component.name / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, copy)
    qt = next(each.version for each in components if each.name.lower() in QT_PACKAGES)
    index = "\n".join(sorted((f"{each.name} {each.version}: {each.licence}" for each in components), key=str.lower))
    notice = (HERE / "licences.txt").read_text("utf-8")
    (folder / "README.txt").write_text(notice.format(qt=qt, series=qt.rpartition(".")[0], index=index), "utf-8")


def _of_package(package: Package) -> Component:
    folder = package.folder / "info" / "licenses"
    texts = {path.relative_to(folder): path for path in files_in(folder)}
    return Component(package.name, package.version, package.licence, texts)


def _of_library(library: Distribution) -> Component:
    if library.name.lower() in QT_PACKAGES:
        texts = {Path(f"{name}.txt"): GNU_TEXTS / name for name in ("LGPL-3", "GPL-3")}
        return Component(library.name, library.version, "LGPL-3.0-only", texts)
    licence = str(library.metadata.json.get("license_expression", "see its folder"))
    return Component(library.name, library.version, licence, dict(_texts(library)))


def _texts(library: Distribution) -> Iterator[tuple[Path, Path]]:
    for path in library.files or ():
        if path.parts[0].endswith(".dist-info") and LICENCE_NAME.search(str(path)):
            yield Path(*(part for part in path.parts[1:] if part != "licenses")), Path(str(path.locate()))
