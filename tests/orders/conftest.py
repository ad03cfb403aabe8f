import pytest

from nextbasket.orders import ReadOptions, read_orders


@pytest.fixture
def save(tmp_path):
    def save(content, name="orders.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """Read each text as one CSV file."""

    def read(*contents, **options):
        paths = [save(content, f"orders{number}.csv") for number, content in enumerate(contents)]
        return read_orders(paths, ReadOptions(**options))

    return read
