"""Lays out Clinistat.app for each processor, checks it and archives it."""

import plistlib
from pathlib import Path
from typing import Any

from installer.icons import macos_icon
from installer.macos import binaries
from installer.payload import Target, assemble
from installer.release import Release, make_release
from installer.runtime import MACOS, PYTHON
from installer.tools import DIST, WORK, emptied, refuse_any, remove, report_size, require, run, say

HERE = Path(__file__).parent
MOST_MB = 160
STANDARD_LIBRARY = f"lib/python{PYTHON}"
LAYOUT = ((STANDARD_LIBRARY, "lib/*.dylib"), STANDARD_LIBRARY, f"{STANDARD_LIBRARY}/lib-dynload")
TARGETS = {
    "arm64": Target("osx-arm64", "aarch64-apple-darwin", *LAYOUT),
    "x86_64": Target("osx-64", "x86_64-apple-darwin", *LAYOUT),
}
IDENTIFIER = "org.clinistat.Clinistat"
# By extension: the type's identifier, and its name in each language.
FILE_TYPES = {
    "clinistat": ("org.clinistat.project", {"en": "Clinistat project", "fr": "Projet Clinistat"}),
    "handin": ("org.clinistat.hand-in", {"en": "Clinistat hand-in", "fr": "Copie d’étudiant Clinistat"}),
}


def build_macos() -> None:
    require({"clang-14": "clang-14", "ld64.lld-14": "lld-14"})
    release = make_release(emptied(WORK / "macos"))
    DIST.mkdir(exist_ok=True)
    for architecture in TARGETS:
        bundle = lay_out(release, architecture, emptied(WORK / "macos" / architecture))
        archive = DIST / f"Clinistat-{release.version}-macos-{architecture}.tar.gz"
        owner = ("--owner=0", "--group=0", "--numeric-owner", "--mode=u+w,a+rX,go-w")
        run("tar", "--create", "--gzip", *owner, "--file", archive, bundle.name, cwd=bundle.parent)
        report_size(archive, bundle, MOST_MB)


def lay_out(release: Release, architecture: str, scratch: Path) -> Path:
    bundle = scratch / "Clinistat.app"
    resources, executable = bundle / "Contents" / "Resources", bundle / "Contents" / "MacOS" / "Clinistat"
    assemble(release, TARGETS[architecture], resources / "runtime", resources / "Licences", scratch)
    for framework in list(bundle.rglob("*.framework")):
        _restore_links(framework)
    binaries.keep_one_architecture(bundle, architecture)
    build_launcher(executable, architecture, resources / "runtime" / "lib" / f"libpython{PYTHON}.dylib", scratch)
    refuse_any(f"The {architecture} bundle would not work.", binaries.problems(bundle, executable, architecture))

    found = binaries.binaries_in(bundle)
    oldest = "{}.{}".format(*max(binary.oldest_system for binary in found))
    # A point release is free to anyone who has the system.
    too_new = [str(binary.path) for binary in found if binary.oldest_system[0] > float(MACOS)]
    refuse_any(f"These need a newer system than macOS {MACOS}.", too_new)
    say(f"{len(found)} binaries find their libraries, and their signatures hold. They need macOS {oldest}.")
    (bundle / "Contents" / "Info.plist").write_bytes(plistlib.dumps(description(release.version, oldest)))
    (resources / "Clinistat.icns").write_bytes(macos_icon())
    # These folders also make the system's own menus and file dialogs follow the user's language.
    for language in ("en", "fr"):
        strings = emptied(resources / f"{language}.lproj") / "InfoPlist.strings"
        lines = (f'"{kind["en"]}" = "{kind[language]}";\n' for _, kind in FILE_TYPES.values())
        strings.write_text("".join(lines), "utf-16")
    return bundle


def _restore_links(framework: Path) -> None:
    """Wheels cannot hold links, and codesign does not recognise a framework without them."""
    (framework / "Versions" / "Current").symlink_to("A")
    for name in ("Resources", framework.stem):
        remove(framework / name)
        (framework / name).symlink_to(f"Versions/Current/{name}")


def build_launcher(executable: Path, architecture: str, python: Path, scratch: Path) -> None:
    executable.parent.mkdir(exist_ok=True)
    options = (f"--target={architecture}-apple-macos{MACOS}", "-ffreestanding", "-O1", "-Wall", "-Werror")
    run("clang-14", *options, "-fno-stack-protector", "-fno-stack-check", "-c", HERE / "launcher.c", cwd=scratch)
    system = ("-arch", architecture, "-platform_version", "macos", MACOS, MACOS)
    # The padding leaves codesign room for its load command.
    linking = ("-rpath", "@executable_path/../Resources/runtime/lib", "-headerpad", "1000", "-adhoc_codesign")
    run("ld64.lld-14", *system, *linking, "-o", executable, "launcher.o", python, HERE / "libSystem.tbd", cwd=scratch)


def description(version: str, oldest_system: str) -> dict[str, Any]:
    return {
        "CFBundleDevelopmentRegion": "en",
        "CFBundleExecutable": "Clinistat",
        "CFBundleIconFile": "Clinistat.icns",
        "CFBundleIdentifier": IDENTIFIER,
        "CFBundleInfoDictionaryVersion": "6.0",
        "CFBundleName": "Clinistat",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": version,
        "CFBundleVersion": version,
        "LSApplicationCategoryType": "public.app-category.medical",
        "LSMinimumSystemVersion": oldest_system,
        "NSHighResolutionCapable": True,
        "NSPrincipalClass": "NSApplication",
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": kind["en"],
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [identifier],
            }
            for identifier, kind in FILE_TYPES.values()
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeConformsTo": ["public.data", "public.content"],
                "UTTypeDescription": kind["en"],
                "UTTypeIdentifier": identifier,
                "UTTypeTagSpecification": {"public.filename-extension": [extension]},
            }
            for extension, (identifier, kind) in FILE_TYPES.items()
        ],
    }
