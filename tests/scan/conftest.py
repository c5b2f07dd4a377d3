import os
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "vendor"))


@pytest.fixture
def scan(tmp_path):
    """Scans paths, or bytes as the file "input", and returns the events as lines."""

    def run(*inputs):
        if isinstance(inputs[0], bytes):
            (tmp_path / "input").write_bytes(inputs[0])
            inputs = ["input"]
        command = [os.environ["GPUSHIM_LIST_CODE"], *inputs]
        output = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
        *events, total = [" ".join(line.split()) for line in output.splitlines()]
        assert total == f"problems {sum(event.startswith('problem ') for event in events)}"
        return events

    return run


def pytest_sessionfinish(session, exitstatus):
    status = os.environ.get("GPUSHIM_SKIP_STATUS")
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if status and exitstatus == pytest.ExitCode.OK and reporter.stats.get("skipped"):
        session.exitstatus = int(status)
