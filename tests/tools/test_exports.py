"""What libgpushim.so offers to the dynamic linker, and what it asks of it."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(os.environ.get("GPUSHIM_BUILD", ROOT / "build")) / "lib/libgpushim.so"

# Before glibc 2.34, libdl and libpthread are separate files.
PARTS_OF_LIBC = r"lib(c|dl|pthread)\.so\.\d+|ld-linux.*"


def output(*command):
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def exported():
    rows = [line.split() for line in output("nm", "-D", "--defined-only", LIBRARY).splitlines()]
    # The absolute symbols are the names of the version nodes.
    return {name.split("@")[0] for _, kind, name in rows if kind != "A"}


def declared():
    header = ROOT / "include/gpushim/gpushim.h"
    text = output("cc", "-E", "-P", "-DGPUSHIM_NO_CUDA_H", f"-I{ROOT / 'include'}", header)
    return set(re.findall(r"\b(gpushim_\w+)\s*\((?!\s*\*)", text))


def test_every_export_has_the_prefix():
    assert exported()
    assert [name for name in exported() if not name.startswith("gpushim_")] == []


def test_the_exports_are_the_functions_that_the_headers_declare():
    assert "gpushim_last_error" in declared()
    assert exported() == declared()


def test_it_needs_libc_alone():
    needed = re.findall(r"\(NEEDED\).*\[(.+)\]", output("readelf", "--dynamic", LIBRARY))
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.fullmatch(PARTS_OF_LIBC, name)] == []
