"""The verdict of `gpushim check` against what the driver does with the same file.

No verdict is written down here: each build is run, and the driver's answer is the expected one.
"""

import argparse
import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KERNEL = Path(__file__).resolve().parent / "check_matrix/kernel.cu"
SKIPPED = 77
PATIENCE_SECONDS = 120
ANSWER = 42
# The errors by which a driver refuses code. Any other means that the experiment went wrong.
REFUSALS = {
    98: "invalid device function",
    200: "invalid image",
    209: "no kernel image",
    218: "invalid PTX",
    222: "unsupported PTX version",
    223: "JIT disabled",
    500: "symbol not found",
}


def skip(reason):
    print(f"skipped: {reason}", file=sys.stderr)
    sys.exit(SKIPPED)


def run(*command, allowed=(0,), **environment):
    result = subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    assert result.returncode in allowed, result
    return result.stdout


def nvcc(targets, *flags):
    """Targets are spelled as in `sm_90a compute_80`."""
    codes = [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in targets.split()]
    run("nvcc", *codes, *flags)


def program(targets, *flags):
    return lambda path: nvcc(targets, *flags, KERNEL, "-o", path)


def module(targets, *flags):
    return lambda path: nvcc(targets, f"-{path.suffix[1:]}", *flags, KERNEL, "-o", path)


def linked(link_targets, *unit_targets, rdc=()):
    """The link step adds a cubin for its own targets, empty but for the units in `rdc`."""

    def make(path):
        objects = [f"{path}.{index}.o" for index in range(len(unit_targets))]
        for index, targets in enumerate(unit_targets):
            mode = "-dc" if index in rdc else "-c"
            nvcc(targets, *["-DSECOND_UNIT"] * index, mode, KERNEL, "-o", objects[index])
        nvcc(link_targets, *objects, "-o", path)

    return make


def ptx(target, isa):
    """As a toolkit with that ISA would write it: the kernel needs nothing new, or newly gone."""

    def make(path):
        nvcc(target, "-ptx", KERNEL, "-o", path)
        text = re.sub(r"(?m)^//.*\n", "", path.read_text())
        path.write_text(re.sub(r"\.version \S+", f".version {isa}", text))

    return make


def packed(*images):
    """A fatbin of images such as `sm_90` and `compute_90@9.1`, where 9.1 is the ISA."""

    def make(path):
        options = []
        for index, image in enumerate(images):
            target, _, isa = image.partition("@")
            part = Path(f"{path}.{index}.{'ptx' if isa else 'cubin'}")
            (ptx(target, isa) if isa else module(target))(part)
            kind = "ptx" if isa else "elf"
            options.append(f"--image3=kind={kind},sm={target.split('_')[1]},file={part}")
        run("fatbinary", "--64", f"--create={path}", *options)

    return make


def matrix(sm):
    """File names and their makers. A name without a suffix is a program."""
    own, own_ptx = f"sm_{sm}", f"compute_{sm}"
    far = "sm_120" if sm < 120 else "sm_100"
    builds = {}
    for target in ("75", "80", "89", "90", "90a", "100", "100a", "100f", "120", str(sm)):
        for kind in ("sm", "compute"):
            builds[f"{kind}_{target}.fatbin"] = module(f"{kind}_{target}")
    for mix in (own, far, "sm_80 compute_80", "sm_80 sm_100 compute_100", f"{own} compute_75"):
        builds[mix.replace(" ", "+")] = program(mix)
    for mix in ("sm_90a compute_80", "compute_80 compute_100a", "sm_100f compute_90a"):
        builds[mix.replace(" ", "+") + ".fatbin"] = module(mix)
    for target in (own, "sm_80", "sm_90a", far):
        builds[f"{target}.cubin"] = module(target)
    for mode in ("none", "speed", "size"):  # Uncompressed, LZ4 and zstd.
        for target in (own, own_ptx):
            flags = [f"--compress-mode={mode}", *["-Xfatbin=-compress-all"] * (mode != "none")]
            builds[f"{target}-compress-{mode}.fatbin"] = module(target, *flags)
    # These lie on both sides of the ISAs of drivers 13.0 to 13.2.
    for isa in ("8.0", "9.0", "9.1", "9.2", "9.3"):
        builds[f"compute_80-isa-{isa}.fatbin"] = packed(f"compute_80@{isa}")
        builds[f"compute_80-isa-{isa}.ptx"] = ptx("compute_80", isa)
    builds["sass-beside-too-new-isa.fatbin"] = packed(own, f"{own_ptx}@9.9")
    builds["nearest-ptx-has-too-new-isa.fatbin"] = packed("compute_75@8.0", f"{own_ptx}@9.9")
    builds["farther-ptx-has-too-new-isa.fatbin"] = packed("compute_75@9.9", f"{own_ptx}@9.0")
    builds["rdc-own"] = program(own, "-rdc=true")
    builds["rdc-sm_75"] = program("sm_75", "-rdc=true")
    builds["rdc-ptx-only-relocatable"] = program("sm_75 compute_75", "-rdc=true")
    portable = "sm_75 compute_75"
    builds["rdc-sass-only-relocatable"] = linked("sm_75", f"sm_75 {own}", rdc=[0])
    builds["rdc-one-unit-lacks-ptx"] = linked("sm_75", portable, "sm_75", rdc=[0, 1])
    builds["rdc-beside-a-stale-unit"] = linked("sm_75", portable, "sm_75", rdc=[0])
    builds["stub-alone-fits"] = linked(own, far)
    builds["stub-alone-misfits"] = linked(far, own)
    builds["stub-fits-beside-ptx"] = linked(own, "compute_75")
    builds["one-unit-of-two-fits"] = linked(own, own, far)
    builds["one-unit-of-two-needs-jit"] = linked(own, own, "compute_75")
    return builds


def open_driver():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        skip(f"this needs an NVIDIA driver: {error}")
    if status := driver.cuInit(0):
        skip(f"this needs an NVIDIA GPU, and the driver answers with error {status}")
    return driver


def architecture(driver):
    major_attribute, minor_attribute = 75, 76
    major, minor = ctypes.c_int(), ctypes.c_int()
    assert not driver.cuDeviceGetAttribute(ctypes.byref(major), major_attribute, 0)
    assert not driver.cuDeviceGetAttribute(ctypes.byref(minor), minor_attribute, 0)
    return major.value * 10 + minor.value


def launch_module(driver, path):
    loaded, kernel, value = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int()
    if status := (
        driver.cuModuleLoadData(ctypes.byref(loaded), Path(path).read_bytes())
        or driver.cuModuleGetFunction(ctypes.byref(kernel), loaded, b"answer")
    ):
        return status
    result, size = ctypes.c_uint64(), ctypes.c_size_t(ctypes.sizeof(value))
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(result))
    assert not driver.cuMemAlloc_v2(ctypes.byref(result), size)
    assert not driver.cuMemsetD8_v2(result, 0, size)
    assert not driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
    assert not driver.cuMemcpyDtoH_v2(ctypes.byref(value), result, size)
    assert value.value == ANSWER
    return 0


def launch_modules(paths):
    """Runs in a process of its own, since the driver reads its variables once."""
    driver, context = open_driver(), ctypes.c_void_p()
    assert not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not driver.cuCtxSetCurrent(context)
    for path in paths:
        print(launch_module(driver, path))


def statuses(pool, paths, *, jit):
    """For each file, the status of each of its kernels."""
    # A cached compilation would hide that the JIT was needed.
    variables = {"CUDA_CACHE_DISABLE": "1", **({} if jit else {"CUDA_DISABLE_PTX_JIT": "1"})}
    programs = {path: pool.submit(run, path, **variables) for path in paths if not path.suffix}
    modules = [path for path in paths if path.suffix]
    lines = run(sys.executable, __file__, "--launch", *modules, **variables).splitlines()
    outputs = dict(zip(modules, lines, strict=True))
    outputs |= {path: future.result() for path, future in programs.items()}
    return {path: [int(word) for word in text.split()] for path, text in outputs.items()}


def observed_verdict(with_jit, without_jit):
    assert with_jit and {*with_jit, *without_jit} <= {0, *REFUSALS}, (with_jit, without_jit)
    if any(with_jit):
        return "fails" if all(with_jit) else "partial"
    return "jit" if any(without_jit) else "runs"


def compare(command, folder, builds):
    paths = [folder / name for name in builds]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda path: builds[path.name](path), paths))
        with_jit, without_jit = (statuses(pool, paths, jit=jit) for jit in (True, False))

    # One recording of this machine serves all, and one live call shows that it stands for it.
    recording = folder / "machine.json"
    recording.write_text(run(command, "doctor", "--json", allowed=(0, 1)))

    def check(path, *machine):
        return json.loads(run(command, "check", path, *machine, "--json", allowed=(0, 1)))

    reports = {path: check(path, "--machine", recording) for path in paths}
    assert check(paths[0])["verdict"] == reports[paths[0]]["verdict"]

    wrong, seen = 0, set()
    for path, report in reports.items():
        truth = observed_verdict(with_jit[path], without_jit[path])
        seen.add(truth)
        errors = ", ".join(REFUSALS[status] for status in with_jit[path] if status)
        print(f"{path.name:38} {truth:8} {errors}".rstrip())
        if report["verdict"] != truth:
            wrong += 1
            print(f"  MISMATCH: check says {report['verdict']}: {report['reason']}")
    print(f"{len(paths) - wrong} of {len(paths)} verdicts equal what the driver does")
    assert seen == {"runs", "jit", "partial", "fails"}, seen
    return 1 if wrong else 0


def main():
    if sys.argv[1:2] == ["--launch"]:
        return launch_modules(sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build tree of gpushim")
    command = parser.parse_args().build.resolve() / "bin/gpushim"
    if not shutil.which("nvcc") or int(re.search(r"release (\d+)", run("nvcc", "-V"))[1]) < 13:
        skip("this needs an nvcc 13 on PATH")
    # check judges every visible GPU, and the kernels run on the first.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    sm = architecture(open_driver())
    if sm < 80:
        skip(f"this needs a GPU of sm_80 or later, not sm_{sm}")
    with tempfile.TemporaryDirectory(prefix="gpushim-") as folder:
        return compare(command, Path(folder), matrix(sm))


if __name__ == "__main__":
    sys.exit(main())
