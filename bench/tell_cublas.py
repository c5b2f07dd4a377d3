"""Runs a PyTorch script as it is, after telling cuBLAS how many SMs `gpushim run` gave it."""

import ctypes
import os
import runpy
import sys
from pathlib import Path

import torch


def tell(sm_count: int) -> None:
    torch.cuda.synchronize()  # This makes the context that the handle needs.
    handle = torch.cuda.current_blas_handle()
    maps = Path("/proc/self/maps").read_text().split()
    cublas = ctypes.CDLL(next(word for word in maps if "/libcublas.so" in word))
    if status := cublas.cublasSetSmCountTarget(ctypes.c_void_p(handle), sm_count):
        sys.exit(f"cublasSetSmCountTarget({sm_count}) failed with status {status}")


if __name__ == "__main__":
    if count := os.environ.get("GPUSHIM_SM_COUNT"):
        tell(int(count))
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
