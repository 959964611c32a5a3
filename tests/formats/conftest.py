import json
from itertools import count

import pytest

from spanloop.formats.reading import Reader, ReadOptions
from spanloop.formats.source import Source


@pytest.fixture
def reader(tmp_path):
    """Over files stored without a suffix, as uploads are. A list is written as JSON Lines."""
    numbers = count()

    def reader(files, **options):
        sources = []
        for name, content in files.items():
            if isinstance(content, list):
                content = "".join(json.dumps(record) + "\n" for record in content)
            path = tmp_path / f"upload{next(numbers)}"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            sources.append(Source(path, name))
        return Reader(sources, ReadOptions(**options))

    return reader


@pytest.fixture
def read(reader):
    return lambda content, name="in.jsonl", **options: list(reader({name: content}, **options))
