#!/usr/bin/env python3
"""Checks that a manylinux wheel needs nothing from the system but the glibc in its tag."""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

GLIBC_FILES = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread)\.so\.\d")


def problems_of(file: Path, bundled: set[str], newest: tuple[int, ...]) -> Iterator[str]:
    command = ("readelf", "--wide", "--dynamic", "--version-info", str(file))
    text = subprocess.check_output(command, text=True, env={"LC_ALL": "C"})
    for version in sorted(set(re.findall(r"Name: GLIBC_(\S+)", text))):
        # A name with no number, such as GLIBC_ABI_DT_RELR, is newer than any tag that is in use.
        if not version[0].isdigit() or tuple(map(int, version.split("."))) > newest:
            yield f"needs GLIBC_{version}, which is newer than the tag; build it on an older glibc"
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", text):
        if name not in bundled and not GLIBC_FILES.fullmatch(name):
            yield f"needs {name}, which is not part of glibc; bundle it"
    for folders in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text):
        for folder in folders.split(":"):
            if not folder.startswith("$ORIGIN"):
                yield f"searches {folder!r}, which is outside the wheel; start it with $ORIGIN"


def main() -> int:
    tag = re.search(r"manylinux_(\d+)_(\d+)_\w+\.whl$", sys.argv[-1])
    if len(sys.argv) != 2 or not tag:
        print("usage: tools/check_wheel.py NAME-manylinux_X_Y_ARCH.whl", file=sys.stderr)
        return 2
    newest = tuple(map(int, tag.groups()))
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(sys.argv[1]) as wheel:
        names = [name for name in wheel.namelist() if wheel.read(name).startswith(b"\x7fELF")]
        bundled = {Path(name).name for name in names}
        problems = [
            f"{name} {problem}"
            for name in names
            for problem in problems_of(Path(wheel.extract(name, folder)), bundled, newest)
        ]
    print(*problems, f"{len(names)} ELF files, {len(problems)} problems", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
