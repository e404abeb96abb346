"""Two plugins' skills of one name, as they are installed, packed, forked and published."""

import json
import zipfile

import pytest

from tests.support import manifest, write

SKILLS = {
    f"plugins/{folder}/skills/review/SKILL.md": manifest("review", f"Reviews {what}.")
    for folder, what in [("a", "coffee"), ("b", "boats")]
}
FOLDERS = {"cafe": "a", "port": "b"}
CLAUDE = {
    "metadata": {"pluginRoot": "./plugins"},
    "plugins": [{"name": name, "source": folder} for name, folder in FOLDERS.items()],
}
CODEX = {
    "plugins": [
        {"name": name, "source": {"source": "local", "path": f"./plugins/{folder}"}}
        for name, folder in FOLDERS.items()
    ]
}
OWN = {
    f"plugins/{folder}/.claude-plugin/plugin.json": json.dumps({"name": name})
    for name, folder in FOLDERS.items()
}


@pytest.mark.parametrize("kind", ["url", "folder"])
@pytest.mark.parametrize(
    "manifests",
    [
        {".claude-plugin/marketplace.json": "\ufeff" + json.dumps(CLAUDE)},
        {".agents/plugins/marketplace.json": json.dumps(CODEX)},
        OWN,
    ],
)
def test_install_names_plugins_as_their_manifests_do(root, cli, repository, manifests, kind):
    repository.commit(SKILLS | manifests)
    origin = getattr(repository, kind)
    assert "`--skill cafe:review` or `--skill port:review`" in cli(f"install {origin}", 1)
    cli(f"install {origin} --skill port:review")
    assert "boats" in (root / "skills/review/SKILL.md").read_text()


def test_a_copy_has_the_skills_own_name(root, cli):
    sources = {name: {"path": f"plugins/{f}/skills", "plugin": name} for name, f in FOLDERS.items()}
    sources |= {"shared": {"store": "sqlite"}, "personal": {"path": "skills"}}
    write(root, SKILLS | {"skills.yaml": json.dumps({"sources": sources})})
    cli("pack cafe:review")
    assert zipfile.ZipFile(root / "review.skill").namelist() == ["review/SKILL.md"]

    assert "/skills/personal/review. The copy is named review." in cli("fork cafe:review")
    write(root, {"skills/review/SKILL.md": manifest("review", "Reviews tea.")})
    assert "Published to /skills/cafe/review." in cli("publish review")
    assert "tea" in (root / "plugins/a/skills/review/SKILL.md").read_text()
    assert "boats" in (root / "plugins/b/skills/review/SKILL.md").read_text()
    assert "Published to /skills/shared/review." in cli("publish port:review")


@pytest.mark.parametrize("kind", ["url", "folder"])
def test_a_skill_brings_what_it_uses_of_its_plugin(ws, root, cli, repository, kind):
    body = "Run `bash ${CLAUDE_PLUGIN_ROOT}/scripts/roll.sh`."
    shared = {
        "scripts/roll.sh": 'echo "$CLAUDE_PLUGIN_ROOT/hosts.txt"\n',
        "scripts/beside.txt": "",
        "hosts.txt": "a",
    }
    plugin = {**shared, "skills/deploy/SKILL.md": manifest("deploy", body=body), "README.md": ""}
    repository.commit({f"plugins/a/{name}": text for name, text in plugin.items()})
    shown = cli(f"install {getattr(repository, kind)}")
    assert ("scripts/roll.sh" in shown, "warning" in shown) == (True, False)
    assert set(ws.skills["deploy"].files.fingerprints()) == {"SKILL.md", *shared}

    repository.commit({"plugins/a/hosts.txt": "b"})
    cli("update")
    assert (root / "skills/deploy/hosts.txt").read_text() == "b"

    (root / "skills/deploy/scripts/roll.sh").unlink()
    assert "warning: This command runs 'scripts/roll.sh'" in cli("check")
    repository.commit({"plugins/a/skills/deploy/hosts.txt": "c"})
    assert "It uses its plugin's 'hosts.txt', and has its own" in cli("update", 1)


def test_base_dir_may_mean_the_plugin(root, cli, repository):
    skill = manifest("scan", body="```bash\nbash {baseDir}/scan.sh\n```\n")
    files = {"skills/scan/SKILL.md": skill, "scan.sh": "", ".claude-plugin/plugin.json": "{}"}
    repository.commit(files)
    assert "warning: This command runs 'scan.sh'" in cli(f"check {repository.folder}")
    cli(f"install {repository.url}")
    assert (root / "skills/scan/scan.sh").exists()
