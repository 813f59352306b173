import shutil

import pytest

from metakb.store import starter
from metakb.store.database import Store
from tests.store.stores import World


@pytest.fixture(autouse=True)
def no_starter(tmp_path, monkeypatch):
    """These tests bring their own knowledge."""
    monkeypatch.setattr(starter, "FOLDER", tmp_path / "starter")


@pytest.fixture(scope="session")
def empty_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "empty.duckdb"
    with Store(path).write(empty=True):
        pass
    return path


@pytest.fixture
def store(empty_file, tmp_path):
    """An empty store, alone in its folder."""
    (tmp_path / "folder").mkdir()
    return Store(shutil.copy(empty_file, tmp_path / "folder" / "kb.duckdb"))


@pytest.fixture
def db(store):
    """A writer on an empty store, for tests that need nothing published."""
    with store.write(dry_run=True) as writer:
        yield writer


@pytest.fixture(scope="session")
def world():
    return World()


@pytest.fixture(scope="session")
def world_store(world, empty_file, tmp_path_factory):
    store = Store(shutil.copy(empty_file, tmp_path_factory.mktemp("world") / "world.duckdb"))
    with store.write() as writer:
        world.write(writer)
        world.learn(writer)
    return store


@pytest.fixture(scope="session")
def reader(world_store):
    with world_store.read() as snapshot:
        yield snapshot
