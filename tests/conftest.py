import math
import os
from itertools import count

import psycopg
import pytest
from hypothesis import settings

from spanloop import process
from spanloop.settings import Settings
from spanloop.site import open_site
from tests import services
from tests.counting import check_running_counts
from tests.installation import SMALL_ENCODER, Installation

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("SPANLOOP_")]:
    del os.environ[name]  # a developer's own site must never be touched
os.environ["SPANLOOP_ENCODER"] = SMALL_ENCODER
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as the command does
process.step_back()  # as jobs do, which a test beside them would otherwise starve

_database_numbers = count()


def pytest_collection_modifyitems(config, items):
    if needing := [item for item in items if item.get_closest_marker("gpu")]:
        import torch

        if not torch.cuda.is_available():
            config.hook.pytest_deselected(items=needing)
            items[:] = [item for item in items if item not in needing]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def postgresql_server():
    with services.postgresql() as url:
        yield url


@pytest.fixture
def postgresql_url(postgresql_server):
    """A new, empty database."""
    name = f"test_{next(_database_numbers)}"
    with psycopg.connect(postgresql_server + "postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield postgresql_server + name
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def redis_server(tmp_path):
    server = services.RedisServer(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    return request.getfixturevalue("postgresql_url") if request.param == "postgresql" else None


@pytest.fixture
def site(tmp_path, database_url):
    """A test that takes this runs on both databases, each built by the migrations.

    Whatever it does, the running counts must be right afterwards.
    """
    site = open_site(Settings(home=tmp_path / "home", database_url=database_url))
    yield site
    try:
        check_running_counts(site)
    finally:
        site.database.close()


@pytest.fixture(scope="module")
def fixed_steps():
    """Trainings in this process take as many steps on a slow machine as on a quick one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPANLOOP_TRAIN_SECONDS", "0.01")
        patch.setattr("spanloop.model.training.MOST_OVERTIME", math.inf)
        yield


@pytest.fixture
def installation(tmp_path):
    installation = Installation(tmp_path)
    yield installation
    installation.close()
