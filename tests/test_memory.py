from threading import Barrier, Thread

from analysis.core.memory import cached_property


def test_two_threads_that_need_each_others_properties_both_finish():
    meeting = Barrier(2, timeout=5)

    class Column:
        def __init__(self, waits):
            self.waits = waits

        @cached_property
        def numbers(self):
            return self.waits and (meeting.wait(), Column(False).present)

        @cached_property
        def present(self):
            return self.waits and (meeting.wait(), Column(False).numbers)

    column = Column(True)
    threads = [Thread(target=getattr, args=(column, name), daemon=True) for name in ("numbers", "present")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(5)
    assert {"numbers", "present"} <= vars(column).keys()
