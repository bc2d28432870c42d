"""CI allows one reason to skip, and only while it is true."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.sites import write_files

CASES = {
    "test_functions.py": """
        import pytest
        from tests.support.shared import ABSENT, skip_without_shared

        def test_needs_it():
            skip_without_shared()

        def test_claims_that_it_is_absent():
            pytest.skip(ABSENT)

        def test_has_another_reason():
            pytest.skip("needs a browser")
    """,
    "test_module.py": """
        from tests.support.shared import skip_without_shared

        skip_without_shared()

        def test_needs_it():
            pass
    """,
}


@pytest.mark.parametrize("is_there", [False, True])
def test_in_ci_a_test_may_skip_only_for_want_of_the_shared_folder(tmp_path, is_there):
    clone, tests = tmp_path / "clone", Path(__file__).parent
    shutil.copytree(tests / "support", clone / "tests/support")
    shutil.copy(tests / "conftest.py", write_files(clone / "tests", {**CASES, "__init__.py": ""}))
    if is_there:
        (tmp_path / "shared").mkdir()
    command = [sys.executable, "-m", "pytest", "-rf", "tests"]
    environment = os.environ | {"PAGEHAND_NO_SKIPS": "1"}
    run = subprocess.run(command, cwd=clone, env=environment, capture_output=True, text=True)
    failed = re.findall(r"(?m)^FAILED \S+::test_(\w+)", run.stdout)
    assert failed == ["claims_that_it_is_absent"] * is_there + ["has_another_reason"]
    assert ("2 failed, 2 passed" if is_there else "1 failed, 3 skipped") in run.stdout
