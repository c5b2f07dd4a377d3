"""Builds the wheel, installs it in a new environment, and uses it as a user would."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    if not importlib.util.find_spec("scikit_build_core"):
        assert not os.environ.get("GPUSHIM_REQUIRE_TOOLS"), "scikit-build-core is missing"
        pytest.skip("needs scikit-build-core; install tools/requirements.txt")
    folder = tmp_path_factory.mktemp("wheel")
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pip = (sys.executable, "-m", "pip")
    output(*pip, "wheel", "--no-index", "--no-build-isolation", "-w", folder, ROOT, env=clean)
    (wheel,) = folder.glob("gpushim-*-py3-none-linux_*.whl")
    output(sys.executable, "-m", "venv", "--without-pip", folder)
    output(*pip, "--python", folder / "bin/python", "install", "--no-index", wheel, env=clean)
    return folder


@pytest.fixture
def installed(on_fakes):
    del on_fakes["GPUSHIM_LIBRARY"], on_fakes["PYTHONPATH"]
    return on_fakes


def test_the_command_sees_the_gpu(venv, installed):
    report = json.loads(output(venv / "bin/gpushim", "doctor", "--json", env=installed))
    assert "H200" in report["devices"][0]["name"]


def test_nvtaskset_keeps_its_name(venv, installed):
    helps = [output(venv / "bin" / n, "--help", env=installed) for n in ("gpushim", "nvtaskset")]
    assert helps[0] != helps[1]
    assert "nvtaskset" in helps[1]


def test_run_confines_a_program(venv, installed, tmp_path):
    script = "import stand_ins; print(stand_ins.run(stand_ins.new_stream()))"
    command = (venv / "bin/gpushim", "run", "--no-mps", "--tpcs", "1-2", "--", venv / "bin/python")
    installed["XDG_RUNTIME_DIR"] = str(tmp_path)
    here = Path(__file__).parent
    assert output(*command, "-c", script, env=installed, cwd=here) == "(2, 3, 4, 5)\n"


def test_the_api_finds_its_library_and_helper(venv, installed):
    script = "import gpushim; print(gpushim.device().topology().hook_layout)"
    assert output(venv / "bin/python", "-c", script, env=installed) == "V04_00\n"


def test_only_the_c_library_comes_from_the_system(venv):
    (prefix,) = venv.glob("lib/*/site-packages/gpushim/prefix")
    assert (prefix.parent / "py.typed").exists()
    assert (prefix / "include/gpushim/gpushim.h").exists()
    assert not [path for path in prefix.rglob("*") if path.is_symlink()]
    found = dict(re.findall(r"(\S+) => (\S+)", output("ldd", prefix / "bin/gpushim")))
    assert "libcjson.so.1" in found
    for name, path in found.items():
        assert path.startswith(str(prefix)) or re.match(r"lib(c|m|dl|rt|pthread)\.so", name)
