import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def on_fakes(tmp_path):
    """An environment with the fake drivers of the build tree GPUSHIM_BUILD before any real one."""
    build = Path(os.environ.get("GPUSHIM_BUILD", ROOT / "build")).resolve()
    folders = ("fake/cuda", "fake/hip", "python")
    ours = ("GPUSHIM_", "FAKE_", "CUDA_VISIBLE", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | {
        "LD_LIBRARY_PATH": ":".join(str(build / "tests" / folder) for folder in folders),
        "FAKE_MACHINE": str(ROOT / "data/machines/h200-cuda-13.0.json"),
        "GPUSHIM_CACHE": str(tmp_path / "cache"),
        "GPUSHIM_LIBRARY": str(build / "lib/libgpushim.so"),
        "PYTHONPATH": str(ROOT / "python"),
    }
