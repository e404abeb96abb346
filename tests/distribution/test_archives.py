"""Skills arrive in archives, from disk and from a server."""

import base64
import io
import stat
import tarfile
import unicodedata
import zipfile

import pytest

from jupyter_skills.distribution import limits
from jupyter_skills.distribution.origins import archive, download
from tests.support import manifest, write

TIDE = {"tide/SKILL.md": manifest("tide")}
DOUBLING = {f"tide/d{n}/{x}": f"-> ../d{n + 1}" for n in range(22) for x in "ab"}


def zip_of(path, entries):
    """Content that begins with an arrow makes a link."""
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK if content[:3] == "-> " else stat.S_IFREG) << 16
            packed.writestr(entry, content.removeprefix("-> "), zipfile.ZIP_DEFLATED)
    return path


def test_an_archive_from_finder(cli, tmp_path):
    name = unicodedata.normalize("NFD", "café.md").encode()
    litter = ["__MACOSX/tide/._SKILL.md", "__MACOSX/tide/SKILL.md", "tide/.DS_Store", "tide/"]
    file = zip_of(
        tmp_path / "a.zip", TIDE | dict.fromkeys([*litter, f"tide/{'#' * len(name)}"], "")
    )
    file.write_bytes(file.read_bytes().replace(b"#" * len(name), name))  # with no UTF-8 flag
    assert cli(f"install {file} --json")["files"] == ["SKILL.md", "café.md"]


def test_an_archive_from_explorer(cli, tmp_path):
    entries = {
        "SKILL.md": manifest("tide"),
        "docs\\caf#.md": "",
        "Thumbs.db": "",
        "desktop.ini": "",
    }
    file = zip_of(tmp_path / "tide (1).zip", entries)
    file.write_bytes(file.read_bytes().replace(b"caf#", "café".encode("cp437")))
    installed = cli(f"install '{file}' --json")
    assert (installed["location"], installed["files"]) == (
        "skills/tide",
        ["SKILL.md", "docs/café.md"],
    )


@pytest.mark.parametrize("suffix", ["zip", "tar.gz", "tar"])
def test_an_archive_from_github(root, cli, repository, server, tmp_path, suffix):
    write(repository.folder, {"skills/tide/run": "#!/bin/sh\n", "LICENSE": "Free.\n"})
    (repository.folder / "skills/tide/run").chmod(0o755)
    (repository.folder / "skills/tide/LICENSE").symlink_to("../../LICENSE")
    repository.commit({f"skills/{name}/SKILL.md": manifest(name) for name in ("tide", "winds")})
    repository.git("archive", "--prefix=sea-main/", "-o", tmp_path / f"main.{suffix}", "HEAD")
    cli(f"install {server.url}/main.{suffix} --skill skills/tide")
    assert (root / "skills/tide/LICENSE").read_text() == "Free.\n"
    assert (root / "skills/tide/run").stat().st_mode & stat.S_IXUSR


def test_a_credential_is_sent_but_never_kept_or_shown(root, cli, server, tmp_path):
    zip_of(tmp_path / "tide.skill", TIDE)
    url = server.url.replace("//", "//ada:hunter2@")
    shown = cli(f"install '{url}/tide.skill?token=hunter3&ref=v1' --json")
    assert server.seen == [
        ("/tide.skill?token=hunter3&ref=v1", f"Basic {base64.b64encode(b'ada:hunter2').decode()}")
    ]
    assert shown["origin"] == f"{server.url}/tide.skill?ref=v1"
    failure = cli(f"install '{url}/lost.skill?token=hunter3'", 1)
    assert "404" in failure
    assert "hunter" not in failure + str(shown)
    assert not any(b"hunter" in file.read_bytes() for file in root.rglob("*") if file.is_file())

    write(tmp_path, {".netrc": "machine 127.0.0.1 login ada password hunter2\n"})
    (tmp_path / ".netrc").chmod(0o600)
    cli("update")
    assert server.seen[-1] == ("/tide.skill?ref=v1", server.seen[0][1])


@pytest.mark.parametrize(
    ("name", "message"), [("huge", "500 MiB"), ("cut", "complete message"), ("stall", "timed out")]
)
def test_a_failing_server_installs_nothing(ws, cli, server, monkeypatch, name, message):
    if name == "stall":
        monkeypatch.setattr(download, "SILENCE_SECONDS", 0.1)
    assert message in cli(f"install {server.url}/{name}.skill", 1)
    assert not ws.skills


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"../out.txt": ""}, "leads out"),
        ({"/out.txt": ""}, "leads out"),
        ({"tide\\..\\..\\out.txt": ""}, "leads out"),
        ({"tide/link": "-> ../../.."}, "leads out"),
        ({"tide/link": "-> /out.txt"}, "leads out"),
        ({"tide/a": "-> b", "tide/b": "-> a"}, "nowhere"),
        ({"tide/link": "-> ../..", "tide/link/out.txt": ""}, "twice"),
        ({"tide/a.md": "", "tide/A.md": ""}, "twice"),
        ({"tide/a": "", "tide/A/b": ""}, "twice"),
        ({"tide/a\nb": ""}, "cannot be part of a path"),
        ({"tide/zeros": "0" * 2**21}, "limit of 1 MiB"),
        ({f"tide/{number}": "" for number in range(5_000)}, "limit of 5,000 files"),
        (DOUBLING | {"tide/d22/x": ""}, "limit of 5,000 files"),
        (DOUBLING | {"tide/d22/SKILL.txt/.keep.pyc": "", "tide/d22/a": "-> ."}, "limit of 50,000"),
    ],
)
def test_a_bad_archive_installs_nothing(ws, cli, tmp_path, monkeypatch, entries, message):
    monkeypatch.setattr(limits, "SKILL", limits.SKILL._replace(size=2**20))
    assert message in cli(f"install {zip_of(tmp_path / 'bad.skill', TIDE | entries)}", 1)
    assert not ws.skills
    assert not list(tmp_path.rglob("out.txt"))


def test_a_large_index_or_stream_is_refused_before_it_is_read(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_INDEX_BYTES", 2**17)
    file = zip_of(tmp_path / "a.zip", {f"{number:0200}": "" for number in range(1_000)})
    assert "limit of 50,000 files" in cli(f"install {file}", 1)

    monkeypatch.setattr(limits, "ARCHIVE", limits.ARCHIVE._replace(size=2**20))
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as packed:
        entry = tarfile.TarInfo("zeros")
        entry.size = 2**22
        packed.addfile(entry, io.BytesIO(bytes(entry.size)))
    assert "limit of 1 MiB" in cli(f"install {tmp_path}/a.tgz", 1)


def test_other_refusals_name_their_cause(ws, cli, tmp_path):
    whole = zip_of(tmp_path / "b.skill", TIDE)
    write(tmp_path, {"cut.skill": whole.read_bytes()[:-30], "broken/SKILL.md": "No frontmatter."})
    write(tmp_path, {"flipped.skill": whole.read_bytes()[:50] + b"?" + whole.read_bytes()[51:]})
    assert "cannot be unpacked" in cli(f"install {tmp_path}/cut.skill", 1)
    assert "cannot be unpacked" in cli(f"install {tmp_path}/flipped.skill", 1)
    assert "There is no frontmatter" in cli(f"install {tmp_path}/broken", 1)
    assert "Did you mean 'team'" in cli(f"install {whole} --source teem", 1)
    assert "Only a git repository" in cli(f"install {whole} --ref main", 1)
    assert not ws.skills
