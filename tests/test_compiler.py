"""Where kernels are cached when numba has nowhere to write."""

import os
import tempfile

import pytest
from numba.core import caching, config

from tallybayes.compiler import cache_for


def example():
    return 1


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The private folder's place, with the package's and the user's own out of reach."""
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [caching.UserProvidedCacheLocator])
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"tallybayes-{os.getuid()}"


def test_a_read_only_install_caches_in_a_private_folder(folder):
    assert cache_for(example).cache_path.startswith(str(folder))
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_others_can_write_is_not_trusted(folder):
    folder.mkdir()
    folder.chmod(0o777)
    assert cache_for(example).cache_path is None


def test_a_link_is_not_trusted(folder, tmp_path):
    (tmp_path / "elsewhere").mkdir(0o700)
    folder.symlink_to(tmp_path / "elsewhere")
    assert cache_for(example).cache_path is None
