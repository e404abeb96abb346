"""`match` and `overlap`."""

import itertools
import random
from dataclasses import replace

import pytest

from jupyter_skills.catalog.search import Similarity, match, overlap
from tests.support import make_skill, write

DESCRIPTIONS = {
    "tide": "Reads tide tables for a harbour. Use when sailing.",
    "ebb": "Predicts low tides in harbours and estuaries.",
    "tax-report": "Files the tax report, the tax return and the tax refund.",
    "tax": "Works out what is owed.",
    "menu": "Writes the menu of a café.",
    "fapiao": "处理增值税发票，生成报销单。",
    "tianqi": "查询城市的天气预报。",
}


@pytest.fixture(autouse=True)
def skills(root):
    for name, description in DESCRIPTIONS.items():
        make_skill(root / "skills", name, description=description)


def names(found):
    return [each["name"] for each in found["matches"]]


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("I am reading a table of tides", ["tide", "ebb"]),
        ("the estuary", ["ebb"]),
        ("CAFE", ["menu"]),
        ("tax", ["tax", "tax-report"]),
        ("帮我把这些发票报销一下", ["fapiao"]),
        ("明天北京天气怎么样", ["tianqi"]),
        ("税", ["fapiao"]),
        ("ＭＥＮＵ", ["menu"]),
        ('menu" OR NEAR(x*) -^: {name}', ["menu"]),
        ("what is it for?", []),
    ],
)
def test_a_request_finds_its_skills(ws, request_, expected):
    found = match(ws.skills, request_)
    assert [each.name for each in found] == expected
    assert all(each.score > 0.1 for each in found)


def test_the_verb_says_what_matched_and_that_no_model_chose(cli):
    [best] = cli("match low harbour tides -n 1 --json")["matches"]
    assert (best["name"], best["words"]) == ("ebb", ["low", "tides", "harbours"])
    assert "word match, not a model's choice" in cli("match tides")
    assert "No skill matches any word" in cli("match zebra")
    assert "1,000 different words" in cli(f"match {' '.join(map(str, range(1001)))}", 1)


def test_an_unfinished_word(ws):
    assert match(ws.skills, "estu") == []
    assert [each.name for each in match(ws.skills, "estu", prefix=True)] == ["ebb"]


def test_the_index_follows_an_edit_and_a_candidate(root, ws):
    assert match(ws.skills, "soup") == []
    make_skill(root / "skills", "menu", description="Lists each soup.")
    assert [each.name for each in match(ws.skills, "soup")] == ["menu"]
    candidate = {**ws.skills, "menu": replace(ws.skills["menu"], description="Lists cakes.")}
    assert match(candidate, "soup") == []


def test_other_tools_keys_count(root, cli):
    keys = "when_to_use: At a regatta.\ndisable-model-invocation: true"
    make_skill(root / "skills", "race", description=f"{DESCRIPTIONS['tide']}\n{keys}")
    [found] = cli("match regatta --json")["matches"]
    assert (found["name"], found["offered"]) == ("race", False)
    assert "race" not in cli("overlap")
    assert "competes with no skill" in cli("overlap race")


def test_skills_that_were_not_searched_are_counted(root, cli):
    write(root, {"skills/broken/SKILL.md": "No frontmatter."})
    assert "1 skill that cannot load was left out" in cli("match tides")


def test_overlap_ranks_the_pairs(root, cli):
    make_skill(root / "skills", "baoxiao", description="处理发票和报销单。")
    pairs = cli("overlap --json")["pairs"]
    assert [(pair["a"], pair["b"]) for pair in pairs] == [("baoxiao", "fapiao"), ("ebb", "tide")]
    assert 1 > pairs[0]["score"] > pairs[1]["score"] > 0
    [rival] = cli("overlap @/skills/tide --json")["pairs"]
    assert (rival["a"], rival["b"], rival["words"]) == ("tide", "ebb", ["tide", "harbour"])
    assert "Did you mean 'tide'" in cli("overlap tyde", 1)


def test_saying_what_a_skill_is_not_for_does_not_raise_its_overlap(root, ws):
    before = overlap(ws.skills)
    apart = " Do not use for tide tables. For sailing, use tide."
    make_skill(root / "skills", "ebb", description=DESCRIPTIONS["ebb"] + apart)
    assert overlap(ws.skills) == before


def test_the_short_cuts_find_what_comparing_every_pair_finds(ws):
    chance, words = random.Random(0), [f"w{n}" for n in range(80)]
    skills = {
        f"s{n:02}": replace(ws.skills["tide"], description=" ".join(chance.choices(words, k=8)))
        for n in range(60)
    }
    pair = Similarity(skills).pair
    every = [pair(a, b) for a, b in itertools.combinations(skills, 2)]
    every.sort(key=lambda each: -each.score)
    assert overlap(skills, limit=15) == every[:15]
    assert overlap(skills, limit=None) == [each for each in every if each.score]
