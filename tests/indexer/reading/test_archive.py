import os

import fsspec
import pytest
from fsspec.implementations.local import LocalFileSystem

import symspot
from indexer.reading.archive import list_archive

KEPT = [".hidden/a.png", "plan [1].png", "site/Old/c.png", "site/b.png"]
HOUSEKEEPING = ["#recycle", "$Recycle.Bin", ".Trash-1000", ".snapshot", "site/@eaDir"]


@pytest.fixture(params=["", "local://"])
def archive(request, tmp_path):
    for name in KEPT + [f"{folder}/copy/b.png" for folder in HOUSEKEEPING]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return f"{request.param}{tmp_path}"


def deny(monkeypatch, name):
    """Let no folder of this name be listed. Modes would not stop root."""

    def scandir(path, usual=os.scandir):
        if str(path).endswith(name):
            raise PermissionError(13, "Permission denied")
        return usual(path)

    monkeypatch.setattr(os, "scandir", scandir)


@pytest.mark.parametrize(
    ("exclude", "left_out"),
    [
        ([], []),
        (["old"], ["site/Old"]),
        (["./site/*/"], ["site/Old", "site/b.png"]),
        (["plan [1].png", "b.*"], ["plan [1].png", "site/b.png"]),
    ],
)
def test_housekeeping_and_excluded_paths_are_left_out_and_named(archive, exclude, left_out):
    listing = list_archive(archive, exclude=exclude)
    assert [file.drawing for file in listing.files] == [name for name in KEPT if not name.startswith((*left_out,))]
    assert listing.excluded == sorted(HOUSEKEEPING + left_out)


def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(archive, monkeypatch):
    deny(monkeypatch, "Old")
    assert list_archive(archive).skipped == [("site/Old", "permission denied")]


@pytest.mark.parametrize("scheme", ["", "local://"])
def test_manifests_that_cannot_be_listed_are_not_an_unfinished_index(demo, scheme, monkeypatch):
    deny(monkeypatch, "manifests")
    with pytest.raises(symspot.StoreError, match="cannot be read: permission denied"):
        symspot.connect(f"{scheme}{demo.index}")


def test_a_store_that_logs_in_is_given_no_stray_option_and_may_fail_in_its_own_way(tmp_path):
    class Server(LocalFileSystem):
        """As SFTP does, it connects when it is made, and hands all its options on."""

        protocol, cachable, refuses = "server", False, False

        def __init__(self):
            super().__init__()
            if self.refuses:
                raise Exception("Authentication failed")

        @classmethod
        def _strip_protocol(cls, path):
            return path.removeprefix("server://")

    fsspec.register_implementation("server", Server, clobber=True)
    (tmp_path / "a.png").touch()
    assert [file.drawing for file in list_archive(f"server://{tmp_path}").files] == ["a.png"]
    Server.refuses = True
    with pytest.raises(symspot.DrawingError, match="Authentication failed"):
        list_archive(f"server://{tmp_path}")
