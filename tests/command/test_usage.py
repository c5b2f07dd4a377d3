"""Help, bad calls, and where the output goes."""

import os
import re

import pytest


@pytest.mark.parametrize("word", ["--help", "-h", "help"])
def test_every_listed_command_has_help(gpushim, word):
    result = gpushim(word)
    assert result.returncode == 0
    commands = re.findall(r"^  (\w+) ", result.stdout, re.MULTILINE)
    assert {"doctor", "quirks", "selftest", "topology"} <= set(commands)
    for command in commands:
        described = gpushim("help", command)
        assert described.returncode == 0
        assert f"gpushim {command}" in described.stdout


def test_version(gpushim):
    assert re.fullmatch(r"gpushim \d+\.\d+\.\d+\n", gpushim("--version").stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Usage:"),
        (["docter"], "did you mean doctor?"),
        (["help", "quirk"], "did you mean quirks?"),
        (["zzzzzz"], '"zzzzzz" is not a command; `gpushim --help`'),
        (["doctor", "--jsno"], "did you mean --json?"),
        (["doctor", "--json=1"], "--json takes no value"),
        (["doctor", "--machine"], "--machine needs a value"),
        (["doctor", "--machine", "--json"], "--machine needs a value"),
        (["doctor", "--machine="], "--machine needs a value"),
        (["topology", "--machine=a", "--machine=b"], "given twice"),
        (["topology", "extra"], 'did not expect "extra"'),
        (["topology", "--svg", "--json"], "keep one"),
        (["topology", "--machine", "nowhere"], "neither a file nor a shipped recording"),
        (["quirks", "one", "two"], 'did not expect "two"'),
    ],
)
def test_a_bad_call_is_explained(gpushim, words, message):
    result = gpushim(*words)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("words", [["--version"], ["quirks"], ["doctor", "--json"]])
def test_a_full_disk_is_not_success(gpushim, words):
    with open("/dev/full", "w") as full:
        result = gpushim(*words, stdout=full)
    assert result.returncode == 2
    assert "cannot write to standard output" in result.stderr


@pytest.mark.parametrize(
    ("env", "coloured"),
    [
        ({"TERM": "xterm"}, True),
        ({"TERM": "xterm", "NO_COLOR": "1"}, False),
        ({"TERM": "dumb"}, False),
    ],
)
def test_colour_on_a_terminal(gpushim, env, coloured):
    reader, terminal = os.openpty()
    try:
        gpushim("quirks", "nccl-launch-deadlock", stdout=terminal, env=env)
        assert (b"\033[" in os.read(reader, 4096)) == coloured
    finally:
        os.close(reader)
        os.close(terminal)


def test_piped_text_is_plain_and_wrapped(gpushim):
    text = gpushim("doctor", "--machine", "b200-cuda-13.1").stdout
    assert "\033" not in text
    assert max(map(len, text.splitlines())) <= 100
