import pytest


@pytest.fixture
def arena(cli):
    return lambda *arguments: cli("arena", *arguments, "--json").json
