import pytest

from rig.host import Host
from rig.network import Network
from rig.systems import write_argon


@pytest.fixture(scope="session")
def argon(tmp_path_factory):
    """A project of 64 atoms."""
    return write_argon(tmp_path_factory.mktemp("argon"))


@pytest.fixture
def network(tmp_path):
    network = Network(tmp_path)
    yield network
    network.close()


@pytest.fixture
def alone(network):
    """A running work server, the only server of its network."""
    server = network.add("origin", "work")
    server.start()
    return server


@pytest.fixture
def pair(network):
    """A running work server and its collector."""
    servers = network.add("origin", "work"), network.add("collector", "collect")
    network.start(*servers)
    return servers


@pytest.fixture
def host():
    return Host()
