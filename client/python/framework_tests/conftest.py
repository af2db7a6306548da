import pytest

import localmass

pytest.register_assert_rewrite("references")


@pytest.fixture(scope="session")
def client():
    with localmass.LocalServer() as server, localmass.Client(server.address) as client:
        yield client
