import pytest

from ge.ge_global import GeApi
from ge.session import Session


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of compiled code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOOTHILL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def session():
    GeApi.ge_initialize()
    yield Session()
    GeApi.ge_finalize()
