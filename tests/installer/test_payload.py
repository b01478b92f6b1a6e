import random
import struct

import pytest
from PySide6.QtGui import QImageReader

from installer import icons
from installer.licences import write_licences
from installer.pruning import prune_libraries
from installer.tools import BuildError, files_in, require
from installer.windows.search_path import edited
from installer.windows.setup import removals


def make(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_pruning_keeps_what_the_source_imports_and_all_of_clinistat(tmp_path):
    kept = {
        "clinistat/gui/printing.py": "from PySide6.QtPrintSupport import QPrinter",
        "clinistat/resources/lessons/tests/quiz.h": "",
        "PySide6/QtPrintSupport.pyd": "",
        "PySide6/Qt6PrintSupport.dll": "",
        "PySide6/Qt/lib/QtPrintSupport.framework/Versions/A/QtPrintSupport": "",
        "PySide6/translations/qtbase_fr.qm": "",
        "PySide6/plugins/imageformats/qtiff.dll": "",
        "numpy/testing/__init__.py": "",
        "pyarrow/libarrow_python.2700.dylib": "",
    }
    pruned = ["PySide6/Qt6Quick.dll", "PySide6/translations/qtbase_de.qm", "numpy/tests/a.py", "pyarrow/arrow_s3.dll"]
    make(tmp_path, kept | dict.fromkeys([*pruned, "clinistat-1.dist-info/direct_url.json"], ""))
    prune_libraries(tmp_path)
    assert {path.relative_to(tmp_path).as_posix() for path in files_in(tmp_path)} == kept.keys()


def test_the_uninstaller_names_each_file_and_never_empties_a_folder(tmp_path):
    make(tmp_path, {"runtime/Lib/$a.py": "", "Clinistat.exe": ""})
    assert removals(tmp_path).splitlines() == [
        r'Delete "$INSTDIR\runtime\Lib\$$a.py"',
        r'RMDir "$INSTDIR\runtime\Lib"',
        r'RMDir "$INSTDIR\runtime"',
        r'Delete "$INSTDIR\Clinistat.exe"',
    ]


def test_the_path_gains_one_entry_and_comes_back_as_it_was():
    generator, ours = random.Random(0), r"C:\Users\Zoé Müller\Clinistat\bin"
    entries = [r"%SystemRoot%\system32", "", ours + "2", "C:\\Tools\\", '"C:\\a b"']
    for _ in range(200):
        path = ";".join(generator.choices(entries, k=generator.randrange(6)))
        added = edited(path, ours, add=True)
        assert added.split(";").count(ours) == 1
        assert edited(added, ours, add=True) == added
        assert edited(added, ours.upper(), add=False) == path


def test_a_library_without_a_licence_stops_the_build(tmp_path):
    make(tmp_path, {"bare-1.dist-info/METADATA": "Name: bare\nVersion: 1\n", "bare-1.dist-info/RECORD": ""})
    with pytest.raises(BuildError, match="without a licence text:\n  bare"):
        write_licences(tmp_path / "Licences", [], tmp_path)


def test_absent_programs_are_named_by_their_debian_package():
    with pytest.raises(BuildError, match="sudo apt install first second"):
        require({"no-such-program": "second", "/no/such/file": "first"})


def test_the_icons_hold_each_size(qapp, tmp_path):
    (tmp_path / "a.ico").write_bytes(icons.windows_icon())
    reader = QImageReader(str(tmp_path / "a.ico"))
    widths = [reader.jumpToImage(index) and reader.read().width() for index in range(reader.imageCount())]
    assert widths == list(icons.ICO_SIZES)
    content = icons.macos_icon()
    assert struct.unpack_from(">4sI", content) == (b"icns", len(content))
    (tmp_path / "a.icns").write_bytes(content)
    assert QImageReader(str(tmp_path / "a.icns")).imageCount() == len(icons.ICNS_SIZES)
