from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import literal, select

from spanloop.store.columns import AnyText, RowId
from spanloop.store.lists import among
from tests.strategies import texts

_IDS = st.integers(1, 2**63 - 1)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_among_agrees_with_python(site, data):
    kind, values = data.draw(st.sampled_from([(AnyText(), texts), (RowId, _IDS)]))
    listed = data.draw(st.lists(values, max_size=4))
    with site.database.read() as connection:
        for value in [*listed, data.draw(values)]:
            is_in = among(literal(value, kind), "listed")
            found = [connection.scalar(select(1).where(each), {"listed": listed}) for each in (is_in, ~is_in)]
            assert found == ([1, None] if value in listed else [None, 1])
