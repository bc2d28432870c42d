"""The page's machine, tested in Node with no browser."""

import subprocess
from pathlib import Path


def test_the_machine():
    tests = Path(__file__).with_name("machine.test.js")
    result = subprocess.run(["node", tests], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
