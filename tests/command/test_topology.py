"""gpushim topology, and the topology in doctor's recording."""

import json
import re
from xml.etree import ElementTree

import pytest

HOPPER = "h200-cuda-13.0"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def small(recording):
    """A machine with one GPC of three TPCs, and one of a single TPC."""
    machine = recording("b200-cuda-13.1")
    machine["devices"][0]["topology"] = {
        "sm_count": 8,
        "tpc_count": 4,
        "sms_per_tpc": 2,
        "gpc_count": 2,
        "stream_field_offset": 0x52C,
        "hook_layout": "V05_00",
        "gpcs": [0, 1, 0, 0],
        "stream_bits": [0, 1, 2, 3],
        "hook_bits": [9, 75, 10, 11],
    }
    return machine


@pytest.fixture
def draw(gpushim):
    return lambda machine, *words: gpushim(
        "topology", "--machine", "-", *words, input=json.dumps(machine)
    )


def flat(text):
    return " ".join(text.split())


def svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_the_terminal_shows_each_tpc_under_its_gpc(draw, small):
    result = draw(small)
    assert result.returncode == 0
    text = flat(re.sub("[─│┌┐└┘]", " ", result.stdout))
    assert "8 SMs in 4 TPCs in 2 GPCs (made up)" in text
    assert "offset 0x52c" in text
    assert text.endswith(
        "GPC 0: 3 TPCs TPC 0 2 3 SMs 0-1 4-5 6-7 stream bit 0 2 3 hook bit 9 10 11 "
        "GPCs of one TPC GPC 1 TPC 1 SMs 2-3 stream bit 1 hook bit 75"
    )


def test_the_svg_shows_each_tpc_under_its_gpc(draw, small):
    text = "|".join(svg_texts(draw(small, "--svg").stdout))
    assert "GPC 0: 3 TPCs|TPC 0|SM 0|SM 1|stream bit 0|hook bit 9|TPC 2|SM 4" in text
    assert text.endswith("GPCs of one TPC|TPC 1|SM 2|SM 3|stream bit 1|hook bit 75|GPC 1")


def test_a_live_gpu_is_calibrated_and_its_recording_draws_the_same(gpushim, doctor, draw):
    report = doctor(live=HOPPER)
    topology = report["devices"][0]["topology"]
    sizes = [topology["gpcs"].count(gpc) for gpc in range(topology["gpc_count"])]
    assert sizes == [4, 8, 8, 8, 8, 8, 9, 9, 1, 1, 1, 1]
    assert topology["stream_bits"] == list(range(66))
    assert [topology["hook_bits"][tpc] for tpc in (0, 8, 1, 65)] == [0, 1, 9, 83]
    assert (topology["stream_field_offset"], topology["hook_layout"]) == (0x51C, "V04_00")
    for words in ([], ["--svg"], ["--json"]):
        assert gpushim("topology", *words, live=HOPPER).stdout == draw(report, *words).stdout
    assert json.loads(draw(report, "--json").stdout)["devices"][0]["topology"] == topology


def test_every_machine_fits_100_columns_and_its_svg_page(gpushim, shipped):
    result = gpushim("topology", live=shipped)
    assert result.returncode == 0
    assert max(map(len, result.stdout.splitlines())) <= 100
    for box in re.findall("┌.*?┘", result.stdout, re.DOTALL):
        assert len(set(map(len, box.splitlines()))) == 1
    page = ElementTree.fromstring(gpushim("topology", "--svg", live=shipped).stdout)
    rectangles = [shape for shape in page.iter(f"{SVG}rect") if shape.get("x")]
    assert rectangles
    for shape in rectangles:
        for start, size in (("x", "width"), ("y", "height")):
            assert int(shape.get(start)) + int(shape.get(size)) <= int(page.get(size))


def test_what_was_not_found_comes_with_its_cause(gpushim, doctor):
    env = {"FAKE_DRIVER": "offset=0x900,landmark=0,deaf_tpc=5"}
    topology = doctor(env=env)["devices"][0]["topology"]
    assert not topology.keys() & {"gpcs", "stream_bits", "hook_bits"}
    text = flat(gpushim("topology", env=env).stdout)
    for part, key in (("GPCs", "gpc"), ("Stream field", "stream"), ("Launch hook", "hook")):
        assert f"{part}: not found: {flat(topology[f'{key}_note'])}" in text


def test_a_made_up_recording_has_no_topology(gpushim, recording, shipped):
    result = gpushim("topology", "--machine", shipped, fail="*=34")
    assert result.returncode == 0
    has_topology = "topology" in recording(shipped)["devices"][0]
    assert ("The recording has no topology" in result.stdout) != has_topology
    assert not has_topology or recording(shipped)["origin"] == "recorded"


def test_a_failed_calibration_is_a_problem_for_topology_and_not_for_doctor(draw, doctor, small):
    small["devices"][0]["topology"] = {"error": "out of memory"}
    result = draw(small)
    assert result.returncode == 1
    assert "Calibration failed: out of memory" in result.stdout
    assert doctor(replay=small)["problems"] == []


def test_probes_that_cannot_run_are_noted(doctor):
    report = doctor(live=HOPPER, fail="cuModuleLoadData=222")
    assert report["problems"] == []
    assert "cuModuleLoadData" in json.dumps(report["devices"][0]["topology"])


def test_no_gpu_is_a_problem_with_its_cause(gpushim):
    result = gpushim("topology", "--svg", fail="cuInit=803")
    assert (result.returncode, result.stdout) == (1, "")
    assert "kernel driver" in result.stderr


def test_a_recordings_text_is_escaped(draw, small):
    small["devices"][0]["name"] = "<b>A&B</b>\x1b[2J\uffff"
    assert "<b>A&B</b>\ufffd[2J\ufffd" in svg_texts(draw(small, "--svg").stdout)[0]
    assert "\x1b" not in draw(small).stdout


@pytest.mark.parametrize(
    ("key", "value", "rule"),
    [
        ("tpc_count", 513, "from 1 to 512"),
        ("sms_per_tpc", 0, "from 1 to 2"),
        ("sm_count", 9, "from 7 to 8"),
        ("gpc_count", 5, "from 0 to 4"),
        ("gpcs", [0, 1, 0], "4 whole numbers below 2"),
        ("gpcs", [0, 1, 0, 2], "below 2"),
        ("gpcs", [0, 0, 0, 0], "2 different values"),
        ("hook_bits", [1, 2, 3, 3], "4 different values"),
        ("stream_bits", [0, 1, 2, -1], "whole numbers"),
        ("stream_bits", "0-3", "an array"),
        ("gpc_note", 7, "a string"),
    ],
)
def test_a_damaged_topology_is_refused_by_name(draw, small, key, value, rule):
    small["devices"][0]["topology"][key] = value
    result = draw(small)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"devices[0].topology.{key} is" in result.stderr
    assert rule in result.stderr


@pytest.mark.parametrize(
    ("words", "options", "line"),
    [
        ([], {"live": HOPPER}, "stream field yes, launch hook yes, green contexts offered"),
        ([], {"cuda": "cuda-old"}, "stream field yes, launch hook yes, green contexts no"),
        ([], {"live": "mi210-hip-5.2"}, "CU masks offered"),
        (["--machine", "b200-cuda-13.1"], {}, "not recorded"),
    ],
)
def test_doctor_says_which_back_ends_work(gpushim, words, options, line):
    assert f"partitions: {line}\n" in gpushim("doctor", *words, **options).stdout
