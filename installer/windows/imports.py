"""Checks that each DLL that a binary imports is shipped or is part of Windows. wine supplies more than Windows does."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from installer.tools import files_in, run
from installer.windows.launchers import MINGW

PART_OF_WINDOWS = re.compile(
    r"(api-ms-win-.*|advapi32|authz|bcrypt|bcryptprimitives|cabinet|comdlg32|crypt32|d3d9|d3d11|d3d12|dbghelp|dwmapi"
    r"|dwrite|dxgi|gdi32|icu|icuuc|imm32|iphlpapi|kernel32|mpr|msi|netapi32|ntdll|ole32|oleaut32|propsys|rpcrt4|secur32"
    r"|setupapi|shell32|shlwapi|uiautomationcore|user32|userenv|uxtheme|version|winmm|ws2_32|wtsapi32)\.dll"
)


def problems(tree: Path) -> Iterator[str]:
    files = files_in(tree)
    spellings = Counter(str(path.relative_to(tree)).lower() for path in tree.rglob("*"))
    yield from (f"{name} is there twice, but for its case" for name, count in spellings.items() if count > 1)
    shipped = {path.name.lower() for path in files}
    for binary in (path for path in files if path.suffix.lower() in (".exe", ".dll", ".pyd")):
        for library in re.findall(r"dll name: (\S+)", run(f"{MINGW}-objdump", "--private-headers", binary).lower()):
            if library not in shipped and not PART_OF_WINDOWS.fullmatch(library):
                yield f"{binary.relative_to(tree)} needs {library}"
