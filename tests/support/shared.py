import importlib.util
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("IFREWARD_TEST_DATA") or ROOT.parent / "shared" / "data")


def skip_or_fail(reason):
    """What may be absent in a user's clone has to be there in CI."""
    if os.environ.get("IFREWARD_TEST_EVERYTHING"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def needs(module, source):
    if importlib.util.find_spec(module) is None:
        skip_or_fail(f"needs {module} ({source})")
