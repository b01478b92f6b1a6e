"""A SAS transport file may hold several data sets, whose records pyreadstat would all take for rows of the first."""

import re

RECORD = 80
_MEMBER = re.compile(rb"HEADER RECORD\*{7}(?:MEMBER  |(MEMBV8  ))HEADER RECORD!{7}")


def data_sets(content: bytes) -> dict[str, tuple[memoryview, memoryview]]:
    """By name, the two parts that make a file of each data set alone: the library's header, and its own records."""
    members = [found for found in _MEMBER.finditer(content) if not found.start() % RECORD]
    ends = [*(found.start() for found in members[1:]), len(content)]
    view, parts = memoryview(content), {}
    for found, end in zip(members, ends, strict=False):
        name_at = found.start() + 2 * RECORD + 8
        name = content[name_at : name_at + (32 if found[1] else 8)].decode("latin-1").strip()
        parts[name] = view[: members[0].start()], view[found.start() : end]
    return parts
