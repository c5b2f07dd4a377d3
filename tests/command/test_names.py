"""GPUs and drivers as people type them."""

import json

import pytest

GPUS = {
    "sm_90": [
        "H100",
        "h100 sxm",
        "NVIDIA H100 80GB HBM3",
        "H100 80 GB",
        "sm_90",
        "sm90",
        "9.0",
        "SM_90a",
    ],
    "sm_89": ["rtx4090", "NVIDIA GeForce RTX 4090", "4090", "RTX 6000 Ada Generation", "L40S"],
    "sm_86": ["A10", "a6000", "rtx3090ti"],
    "sm_80": ["A100", "NVIDIA A100-SXM4-40GB"],
    "sm_87": ["Orin", "Jetson AGX Orin"],
    "sm_70": ["Tesla V100-SXM2-16GB"],
    "sm_120": ["12.0", "RTX PRO 6000"],
    "gfx942": ["MI300X", "AMD Instinct MI300X", "GFX942"],
    "gfx1100": ["Radeon RX 7900 XTX"],
}


def describe(gpushim, *words):
    result = gpushim("doctor", "--json", *words)
    assert result.stderr == ""
    return json.loads(result.stdout)["devices"][0]


@pytest.mark.parametrize(("target", "name"), [(key, name) for key in GPUS for name in GPUS[key]])
def test_a_spelling_names_its_architecture(gpushim, target, name):
    assert describe(gpushim, "--gpu", name)["architecture"] == target


@pytest.mark.parametrize("driver", ["535", "R535", "535.104.05", "12.2", "12020", "CUDA 12.2"])
def test_a_spelling_names_its_driver(gpushim, driver):
    assert describe(gpushim, "--gpu", "H100", "--driver", driver)["facts"]["driver_api"] == "12.2"


@pytest.mark.parametrize(
    ("name", "offers"),
    [
        ("RTX 6000", ["Quadro RTX 6000", "RTX 6000 Ada"]),
        ("H10", ["H100"]),
        ("MI300", ["MI300X"]),
        ("rtx 4095", ["RTX 4090"]),
        ("sm_91", ["sm_90"]),
        ("TITAN X", ["GTX TITAN X", "TITAN X Pascal"]),
        ("x" * 500, ["sm_90"]),
    ],
)
def test_an_unknown_or_ambiguous_name_gets_near_matches(gpushim, name, offers):
    result = gpushim("check", ".", "--gpu", name)
    assert (result.returncode, result.stdout) == (2, "")
    assert all(offer in result.stderr for offer in offers), result.stderr


@pytest.mark.parametrize("driver", ["new", "12.", "R12.2", "99999999999", "12021", "11.9", "-535"])
def test_a_bad_driver_is_refused_with_examples(gpushim, driver):
    result = gpushim("check", ".", "--gpu", "H100", "--driver", driver)
    assert result.returncode == 2
    assert driver in result.stderr
    assert "535.104.05" in result.stderr
