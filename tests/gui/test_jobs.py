import time
from threading import Event

import pytest

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from gui.widgets.jobs import runner_of


def until_cancelled(started):
    def work():
        while True:
            checkpoint(0.4)
            started.set()
            time.sleep(0.002)

    return work


def test_a_newer_job_supersedes_the_older_in_its_slot_only(window, user):
    started, results = Event(), []
    window.runner.submit("a", until_cancelled(started), results.append, title="first")
    assert started.wait(10)
    window.runner.submit("b", lambda: "other", results.append, title="other")
    window.runner.submit("a", lambda: "newer", results.append, title="second")
    user.wait()
    assert sorted(results) == ["newer", "other"]


def test_a_job_that_finished_but_was_superseded_before_delivery_is_dropped(window, user):
    finished, results = Event(), []
    window.runner.submit("a", finished.set, results.append, title="")
    assert finished.wait(10)
    time.sleep(0.02)
    window.runner.submit("a", lambda: "newer", results.append, title="")
    user.wait()
    assert results == ["newer"]


def test_the_status_bar_shows_progress_and_cancels(window, user, qtbot):
    results = []
    window.runner.submit("a", until_cancelled(Event()), results.append, title="<b>Long</b>")
    qtbot.waitUntil(lambda: window.job_status.isVisible() and window.job_status.progress.value() == 40)
    assert "<b>Long</b>" in user.words()
    with qtbot.waitSignal(window.runner.abandoned):
        user.press("Cancel")
    assert not window.runner.busy and not window.job_status.isVisible() and results == []


@pytest.mark.parametrize(
    ("error", "shown"), [(Refusal(msg("There are no rows to analyse.")), "no rows"), (MemoryError(), "free memory")]
)
def test_a_refusal_that_nobody_handles_opens_a_message(window, user, error, shown):
    def work():
        raise error

    window.runner.submit("a", work, print, title="")
    user.wait()
    assert shown in user.words()


def test_closing_the_window_stops_its_jobs(window):
    started = Event()
    runner_of(window.centralWidget()).submit("a", until_cancelled(started), print, title="")
    assert started.wait(10) and window.runner.busy
    window.close()
    assert not window.runner.busy
