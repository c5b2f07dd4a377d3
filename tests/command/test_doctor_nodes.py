"""gpushim doctor on several recordings."""

import json
import os

import pytest


@pytest.fixture
def nodes(recording):
    """Three nodes, of which the first has another driver."""
    return [recording(f"h200-cuda-{version}") for version in ("13.1", "13.0", "13.0")]


def groups(report, key):
    (found,) = (entry["groups"] for entry in report["differences"] if entry["key"] == key)
    return [(group["value"], group["nodes"]) for group in found]


def test_the_majority_comes_first(doctor, nodes, tmp_path):
    for name, node in zip("abc", nodes, strict=True):
        (tmp_path / name).write_text(json.dumps(node))
    report = doctor("--machine", "a", "--machine=b", "c")
    assert groups(report, "cuda_version") == [("13.0", ["b", "c"]), ("13.1", ["a"])]
    assert report["same"]["architecture"] == "sm_90"


@pytest.mark.parametrize(
    ("prefix", "name"),
    [
        (" {}: ", "task {}"),
        ("[1,{}]<stdout>:", "task {}"),
        ("[prterun-n1-42@1,{}]<stdout>: ", "task {}"),
        ("[{}] ", "task {}"),
        ("node{}: ", "node{}"),
    ],
)
def test_labelled_lines_are_untangled(doctor, nodes, prefix, name):
    lines = sorted(
        (number, prefix.format(rank) + line)
        for rank, node in enumerate(nodes)
        for number, line in enumerate(json.dumps(node, indent=2).splitlines())
    )
    text = "srun: job 7 queued\n" + "\r\n".join(line for _, line in lines)
    report = doctor("-", input=text + "\n[1,0]<stderr>: warning\nsrun: error: task 0 exited\n")
    assert groups(report, "cuda_version") == [
        ("13.0", [name.format(1), name.format(2)]),
        ("13.1", [name.format(0)]),
    ]


def test_a_problem_names_its_hosts(gpushim, doctor, nodes):
    nodes[2]["drivers"]["nvidia"] |= {"status": "driver-error", "code": 802}
    nodes[2]["devices"] = []
    text = "".join(json.dumps(node | {"hostname": f"n{i}"}) for i, node in enumerate(nodes))
    report = doctor("-", input=text)
    assert [(each["id"], each["nodes"]) for each in report["problems"]] == [
        ("fabric-not-ready", ["n2"])
    ]
    shown = " ".join(gpushim("doctor", "-", input=text).stdout.split())
    assert "fabric-not-ready on n2" in shown
    assert "gpu_count 1 on 2: n0, n1 0 on 1: n2" in shown


def test_nodes_that_agree(gpushim):
    assert "The nodes agree." in gpushim("doctor", "h200-cuda-13.0", "h200-cuda-13.0").stdout


def test_the_host_name_is_recorded_only_on_request(doctor):
    assert "hostname" not in doctor()
    assert doctor("--hostname")["hostname"] == os.uname().nodename


@pytest.mark.parametrize(
    ("words", "cut", "message"),
    [(["doctor"], -9, "srun -l"), (["topology"], None, "holds 3 recordings")],
)
def test_a_stream_that_cannot_be_used(gpushim, nodes, words, cut, message):
    result = gpushim(*words, "--machine", "-", input="".join(map(json.dumps, nodes))[:cut])
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
