"""The manual keeps up with the code: its links, verbs, flags and settings exist."""

import dataclasses
import pkgutil
import re

import pytest
import yaml

from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import VerbParser
from jupyter_skills.config import Config
from jupyter_skills.config.reader import read_config
from jupyter_skills.notebook import verbs as cell_verbs
from tests.support import REPOSITORY
from tests.support.manual import PAGES, blocks, example

VERBS = {verb.name for each in (verbs, cell_verbs) for verb in pkgutil.iter_modules(each.__path__)}


def test_each_command_has_a_verb_and_flags_that_exist(capsys):
    flags = {}
    for verb in VERBS:
        with pytest.raises(SystemExit):
            VerbParser("skills", verbs, cell_verbs).parse_verb([verb, "--help"])
        flags[verb] = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    for page in PAGES:
        spans = re.findall(r"(?<!`)`([^`]+)`(?!`)", page.read_text())
        for line in [*spans, *"".join(blocks(page)).splitlines()]:
            named = re.search(r"(?:%skills|jupyter skills) ([a-z]+.*)", line)
            verb, _, rest = (named[1] if named else line).partition(" ")
            assert verb in VERBS or not named, (page.name, line)
            if verb in VERBS - {"run"}:  # the flags after a script's name are the script's
                assert set(re.findall(r"--[\w-]+", rest)) <= flags[verb], (page.name, line)


def test_each_example_of_settings_is_valid(root):
    keys = {field.name for field in dataclasses.fields(Config)}
    texts = [text for page in PAGES for text in blocks(page, "yaml") if not text.startswith("---")]
    settings = [text for text in texts if keys & yaml.safe_load(text).keys()]
    assert len(settings) > 5
    for text in settings:
        given = {**yaml.safe_load(example("configuration", "sources:")), **yaml.safe_load(text)}
        assert read_config(yaml.safe_dump(given).encode(), root)[1] == given.keys()


def test_the_readme_names_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [page.name for page in PAGES if page.name not in readme] == ["README.md"]


def test_the_reference_names_every_verb():
    text = (REPOSITORY / "docs/reference.md").read_text()
    for verb in VERBS:
        assert re.search(rf"^\| (`[^`]*`, )*`{verb}\b", text, re.MULTILINE), verb


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_architecture_names_modules_that_exist():
    names = re.findall(r"`([\w/]+\.py)`", (REPOSITORY / "docs/architecture.md").read_text())
    assert names
    assert [name for name in names if not (REPOSITORY / "jupyter_skills" / name).exists()] == []
