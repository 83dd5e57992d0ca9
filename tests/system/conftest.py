import copy
import os
import tempfile
from pathlib import Path

import pytest

from rig import browser as chromium
from rig.engines import Store
from rig.host import Host
from rig.network import Network
from rig.processes import BUILD
from rig.systems import ENDLESS, write_argon
from rig.tools import require_tool


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A failure comes with the end of each program's log, since CI keeps no files."""
    report = yield
    if report.failed and "tmp_path" in item.funcargs:
        for log in sorted(item.funcargs["tmp_path"].glob("*.log")):
            lines = log.read_text(errors="replace").splitlines()
            report.sections.append((f"End of {log.name}", "\n".join(lines[-15:])))
    return report


@pytest.fixture(scope="session")
def argon(tmp_path_factory):
    """A project of 64 atoms."""
    return write_argon(tmp_path_factory.mktemp("argon"))


@pytest.fixture(scope="module")
def shared_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("seaweedfs") / "store")
    yield store
    if store.process:
        store.kill()


@pytest.fixture
def store(shared_store):
    """A running S3 store, which a test may kill."""
    if not shared_store.process:
        shared_store.start()
    return shared_store


@pytest.fixture(scope="session")
def blank_postgres(tmp_path_factory):
    """Has the schema and no owner. Every server gets a copy, so it is made small and left tidy."""
    statements = [
        "DELETE FROM identity",
        "UPDATE pg_database SET datistemplate = false",
        "DROP DATABASE template0",
        "DROP DATABASE template1",
        "VACUUM ANALYZE pg_attribute, pg_class, pg_constraint, pg_depend, pg_index, pg_type",
    ]
    with Network(tmp_path_factory.mktemp("blank")) as network:
        server = network.add("blank", "collect")
        server.start()
        server.stop()
        with server.postgres_alone():
            for statement in statements:
                assert server.sql(statement).returncode == 0
    return server.folder / "postgres"


@pytest.fixture
def network(tmp_path, blank_postgres):
    network = Network(tmp_path, blank_postgres)
    yield network
    network.close()


@pytest.fixture
def full_postgres(network):
    """For a test that creates databases, which the blank has no template for."""
    network.blank_postgres = None


@pytest.fixture
def alone(network):
    """A running work server, the only server of its network."""
    server = network.add("origin", "work")
    server.start()
    return server


@pytest.fixture(scope="session")
def shared_origin(tmp_path_factory, blank_postgres):
    with Network(tmp_path_factory.mktemp("shared"), blank_postgres) as network:
        server = network.add("origin", "work")
        server.start()
        yield server


@pytest.fixture
def idle(shared_origin, tmp_path):
    """As `alone`, but shared, so a test must leave it with no project and no record."""
    server = copy.copy(shared_origin)
    with shared_origin.network.for_clients_in(tmp_path) as server.network:
        yield server
    assert server.sql("SELECT 1 FROM projects UNION SELECT 1 FROM journal").stdout == ""


@pytest.fixture
def attentive(network):
    """A work server that hears from its hosts every second."""
    server = network.add("origin", "work")
    server.configure(heartbeat_seconds=1)
    server.start()
    return server


@pytest.fixture
def busy_client(alone, argon):
    """A client in the middle of an endless unit, whose steps are worth a point each."""
    alone.add_project(argon, clones=2, credit=ENDLESS["steps"], **ENDLESS)
    client = alone.network.client()
    client.start()
    client.wait_for_steps()
    return client


@pytest.fixture
def pair(network):
    """A running work server and its collector."""
    servers = network.add("origin", "work"), network.add("collector", "collect")
    network.start(*servers)
    return servers


@pytest.fixture
def other_disk(tmp_path):
    place = next(
        each for each in (BUILD, "/dev/shm") if os.stat(each).st_dev != tmp_path.stat().st_dev
    )
    with tempfile.TemporaryDirectory(dir=place) as folder:
        yield Path(folder)


@pytest.fixture
def host():
    return Host()


@pytest.fixture
def browser(request, tmp_path_factory):
    require_tool("chromium")
    require_tool("chromedriver")
    with chromium.Browser(
        tmp_path_factory.mktemp("profile"), "webgl" in request.keywords
    ) as browser:
        yield browser
