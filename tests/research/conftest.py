import pytest

from tests.fakes.research_replies import FakeSearchServer


@pytest.fixture
def server():
    with FakeSearchServer() as running_server:
        yield running_server


@pytest.fixture
def write_docs(project):
    """A function that writes `{path: content}` under docs/, and returns the paths to research."""

    def write_files(files):
        for name, content in files.items():
            path = project / "docs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ["docs"]

    return write_files
