import pytest

from tests.faults.rig import Rig


@pytest.fixture
def new_rig(tmp_path):
    rigs = []

    def make(database_url=None, **variables):
        rigs.append(Rig(tmp_path, database_url, **variables))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()
