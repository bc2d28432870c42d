"""The folder beside the checkout that holds other projects' recordings, sites and questions."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
ABSENT = "needs ../shared, which is not part of this repository"


def skip_without_shared():
    """The one skip that CI allows. A file missing from a folder that is there is no such case."""
    if not SHARED.is_dir():
        pytest.skip(ABSENT, allow_module_level=True)
