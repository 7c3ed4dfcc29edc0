import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes under the test's folder, and return the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
