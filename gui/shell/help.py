"""The page of the manual that suits what a window shows."""

from typing import TYPE_CHECKING

from analysis.procedures.registry import REGISTRY
from gui.manual import HEADINGS, show_manual
from gui.shell.host import Host
from gui.shell.warming import once_warm

if TYPE_CHECKING:
    from gui.manual.pages import Place


@once_warm
def open_manual(window: Host, page: str = "") -> None:
    """Without `page`, at the place for what the window shows."""
    from gui.manual.pages import Place

    show_manual(window, Place(page) if page else place_for(window))


def place_for(window: Host) -> "Place":
    from gui.manual.pages import INDEX, Place, place_of
    from gui.shell.workspace import DATA, RESULTS

    workspace = window.workspace
    if workspace is None:
        return Place(INDEX)
    if (tab := workspace.tabs.currentIndex()) != RESULTS:
        return place_of("preparing-data", "The Data tab" if tab == DATA else "The Variables tab", "en")
    if workspace.page is None:
        return Place("getting-started")
    key = workspace.page.analysis.procedure
    return place_of(REGISTRY[key].manual_page, HEADINGS.get(key, ""), "en")
