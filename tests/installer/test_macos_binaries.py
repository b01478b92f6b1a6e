"""The static checks of the macOS bundles, on tiny Mach-O files made here."""

import hashlib
import struct

import pytest

from installer.macos import binaries

ARM, INTEL = binaries.CPU_TYPES["arm64"], binaries.CPU_TYPES["x86_64"]
PAGE = 4096


def named(command, fields, name):
    text = name.encode().ljust(len(name) // 8 * 8 + 12 - len(fields) % 8, b"\0")
    return struct.pack("<3I", command, 12 + len(fields) + len(text), 12 + len(fields)) + fields + text


def mach_o(libraries=(), search_paths=(), cpu=ARM, oldest=(13, 0), signed=True):
    """Two pages, laid out as Apple's loader.h and cs_blobs.h say."""
    commands = [struct.pack("<6I", 0x32, 24, 1, oldest[0] << 16 | oldest[1] << 8, 0, 0)]
    commands += [named(0xC, bytes(12), name) for name in libraries]
    commands += [named(0x8000001C, b"", name) for name in search_paths]
    commands += [struct.pack("<4I", 0x1D, 16, 2 * PAGE, 128)] * signed
    header = struct.pack("<8I", 0xFEEDFACF, cpu, 0, 6, len(commands), sum(map(len, commands)), 0, 0)
    code = (header + b"".join(commands)).ljust(2 * PAGE, b"\0")
    directory = struct.pack(">9I4BI", 0xFADE0C02, 108, 0x20001, 2, 44, 0, 0, 2, 2 * PAGE, 32, 2, 0, 12, 0)
    digests = hashlib.sha256(code[:PAGE]).digest() + hashlib.sha256(code[PAGE:]).digest()
    return code + (struct.pack(">5I", 0xFADE0CC0, 128, 1, 0, 20) + directory + digests) * signed


@pytest.fixture
def bundle(tmp_path):
    folder = tmp_path / "app"
    (folder / "lib").mkdir(parents=True)
    (folder / "main").write_bytes(mach_o(["@rpath/a.dylib", "/usr/lib/libSystem.B.dylib"], ["@executable_path/lib"]))
    (folder / "lib/a.dylib").write_bytes(mach_o(["@loader_path/b.dylib"]))
    (folder / "lib/b.dylib").write_bytes(mach_o(["@rpath/a.dylib"], oldest=(14, 2)))
    return folder


def problems(bundle):
    return [each.replace("\\", "/") for each in binaries.problems(bundle, bundle / "main", "arm64")]


def test_a_whole_bundle_passes_and_needs_its_newest_binarys_system(bundle):
    assert problems(bundle) == []
    assert max(each.oldest_system for each in binaries.binaries_in(bundle)) == (14, 2)


def test_a_pruned_library_is_missed(bundle):
    (bundle / "lib/b.dylib").unlink()
    assert problems(bundle) == ["lib/a.dylib needs @loader_path/b.dylib, which is not in the bundle"]


def test_a_library_of_the_building_machine_does_not_count(bundle, tmp_path):
    (tmp_path / "c.dylib").write_bytes(mach_o())
    (bundle / "lib/b.dylib").write_bytes(mach_o(["@loader_path/../../c.dylib"]))
    assert problems(bundle) == ["lib/b.dylib needs @loader_path/../../c.dylib, which is not in the bundle"]


@pytest.mark.parametrize("offset", [PAGE - 1, PAGE, 2 * PAGE - 1])
def test_one_changed_byte_breaks_the_signature(bundle, offset):
    content = bytearray(mach_o())
    content[offset] ^= 1
    (bundle / "lib/b.dylib").write_bytes(content)
    assert problems(bundle) == ["lib/b.dylib has changed since it was signed"]


def test_an_unsigned_intel_binary_is_refused_twice(bundle):
    (bundle / "lib/b.dylib").write_bytes(mach_o(cpu=INTEL, signed=False))
    assert problems(bundle) == [
        "lib/b.dylib is not for arm64",
        "lib/b.dylib is not signed, so Apple silicon would not load it",
    ]


def test_thinning_keeps_the_right_part_whole(bundle):
    intel, arm = mach_o(cpu=INTEL, signed=False), mach_o()
    table = struct.pack(">12I", 0xCAFEBABE, 2, INTEL, 0, PAGE, len(intel), 12, ARM, 0, 3 * PAGE, len(arm), 12)
    (bundle / "lib/b.dylib").write_bytes(table.ljust(PAGE, b"\0") + intel + arm)
    binaries.keep_one_architecture(bundle, "arm64")
    assert (bundle / "lib/b.dylib").read_bytes() == arm
