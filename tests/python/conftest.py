import os
import sysconfig
from pathlib import Path

import pytest
from api_support import open_session

from ge import _native

# Before any test imports them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session", autouse=True)
def no_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache, and always run the code generator."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOOTHILL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("FOOTHILL_CACHE_MB", "0")
        yield


@pytest.fixture(scope="session", autouse=True)
def commands_on_path():
    """Those of the CMake build that is being tested, or else those that pip installed."""
    built = Path(_native.__file__).parents[2] / "bin"
    folder = built if (built / "atc").exists() else sysconfig.get_path("scripts")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        yield


@pytest.fixture
def session():
    with open_session() as opened:
        yield opened
