import os

import pytest

from glyphmill.storage.atomic import atomic_file, publish_path, write_atomically


def test_the_old_file_stands_until_the_new_one_is_whole(tmp_path):
    write_atomically(path := tmp_path / "new folder" / "file", b"old")
    with atomic_file(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"new"]


def test_an_error_leaves_nothing_behind(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "file", tmp_path / "scratch") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [each.name for each in tmp_path.rglob("*")] == ["scratch"]


def test_every_file_is_on_the_disk_before_its_folder_is_renamed(tmp_path, monkeypatch):
    draft, final, flushed = tmp_path / "draft", tmp_path / "final", []
    (draft / "inner").mkdir(parents=True)
    (draft / "one").write_bytes(b"1")
    (draft / "inner/two").write_bytes(b"22")
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append((os.fstat(file).st_size, final.exists())))
    publish_path(draft, final)
    assert sorted(flushed) == [(1, False), (2, False)]
    assert (final / "inner/two").read_bytes() == b"22"
