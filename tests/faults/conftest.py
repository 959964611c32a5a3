import sys

import pytest

from tests.faults.rig import Rig


@pytest.fixture(autouse=True)
def _on_linux():
    if sys.platform != "linux":
        pytest.skip("needs Linux, to watch and limit other processes")


@pytest.fixture
def new_rig(tmp_path):
    rigs = []

    def make(database_url=None, **variables):
        rigs.append(Rig(tmp_path, database_url, **variables))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()
