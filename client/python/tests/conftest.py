import pytest

import localmass


@pytest.fixture(scope="session")
def client():
    with localmass.LocalServer() as server, localmass.Client(server.address) as client:
        yield client
