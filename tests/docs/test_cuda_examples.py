"""The manual's blocks that need the CUDA toolkit compile."""

import os

import pytest
from manual import blocks, compile_block, tool


@pytest.mark.parametrize(
    "block", [each for each in blocks("c", "cpp") if each.needs_cuda()], ids=str
)
def test_compiles(block, tmp_path):
    nvcc = tool(os.environ.get("CUDACXX") or "nvcc")
    source = tmp_path / ("example.c" if block.language == "c" else "example.cu")
    compile_block(block, nvcc, source, "-DWITH_CUDA", "-Xcompiler=-Werror")
