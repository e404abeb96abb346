"""Finding skills in folders and in a store."""

import os
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from deepagents.backends import FilesystemBackend
from deepagents.middleware.skills import SkillsMiddleware

from benchmarks.harness import Ratio, make_skills, manifest, medians
from jupyter_skills import Workspace
from jupyter_skills.skill.files import File
from jupyter_skills.sources.source import Edit


def discover(root: Path, count: int) -> None:
    with Workspace.open(root) as workspace:
        assert len(workspace.skills) == count


def peak_megabytes(action: Callable[[], object]) -> float:
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def fill_store(root: Path, count: int, asset_bytes: int = 0) -> None:
    root.mkdir()
    (root / "skills.yaml").write_text("sources: {team: {store: sqlite}}")
    files = {f"skill-{n}/SKILL.md": manifest(n).encode() for n in range(count)}
    files |= {f"skill-{n}/a.bin": os.urandom(asset_bytes) for n in range(100 if asset_bytes else 0)}
    with Workspace.open(root) as workspace:
        source = workspace.sources["team"]
        with source.transaction():
            source.apply("fill", [Edit(name, None, File(data)) for name, data in files.items()])


def folders(folder: Path) -> Iterator[Ratio]:
    usual, large = folder / "usual", folder / "large"
    make_skills(usual / "skills", 1_000)
    make_skills(large / "skills", 10_000)
    time.sleep(0.1)  # files as young as the disk's clock tick are always read again
    backend = FilesystemBackend(root_dir=usual, virtual_mode=True)

    def stock() -> None:
        found = SkillsMiddleware(backend=backend, sources=["/skills/"]).before_agent({}, None, {})
        assert len(found["skills_metadata"]) == 1_000

    warm = Workspace.open(usual)
    first, tenfold = partial(discover, usual, 1_000), partial(discover, large, 10_000)
    actions = stock, first, lambda: warm.skills, tenfold
    theirs, ours, again, more = medians(*actions, rounds=9, collect=True)
    yield Ratio("Discover 1,000 skills", ours, theirs, "`SkillsMiddleware`", faster=5.5)
    yield Ratio(
        "Discover them again, with nothing changed", again, theirs, "`SkillsMiddleware`", faster=100
    )
    yield Ratio("Discover 10,000 skills", more, ours, "1,000", at_most=12)
    peaks = peak_megabytes(tenfold), peak_megabytes(first)
    yield Ratio("Memory for 10,000 skills", *peaks, "1,000", at_most=12, unit="MB")


def repository(folder: Path) -> Iterator[Ratio]:
    """The skills lie at the top, which only a look through every folder can tell."""
    root, clean = folder / "repository", folder / "clean"
    for top in (root, clean / "skills"):
        make_skills(top, 1_000)
        (top / "skill-0/index.py").write_text("def one(): return 1")
        (top / "skill-0/SKILL.md").write_text(
            manifest(0).replace("author: acme", "entrypoint: index.py")
        )
    for number in range(5_000):
        (files := root / f"part-{number % 50}/module-{number}").mkdir(parents=True)
        for name in range(20):
            (files / f"{name}.txt").touch()
    time.sleep(0.1)
    backend = FilesystemBackend(root_dir=clean, virtual_mode=True)
    stock = SkillsMiddleware(backend=backend, sources=["/skills/"])
    times = medians(
        partial(discover, root, 1_000), lambda: stock.before_agent({}, None, {}), rounds=9
    )
    name = "Discover 1,000 skills beside 100,000 other files"
    yield Ratio(name, *times, "`SkillsMiddleware`, with no other files", faster=1)
    calls = [Workspace.open(top).import_skill("skill-0").one for top in (root, clean)]
    times = medians(*calls, rounds=201)
    yield Ratio("A helper's call beside those files", *times, "with none", at_most=1.2)


def stores(folder: Path) -> Iterator[Ratio]:
    cases = [("store", 1_000, 0), ("large-store", 10_000, 0), ("assets", 1_000, 2 * 2**20)]
    for name, count, asset_bytes in cases:
        fill_store(folder / name, count, asset_bytes)
    actions = [partial(discover, folder / name, count) for name, count, _ in cases]
    usual, large, with_assets = medians(*actions, rounds=9, collect=True)
    yield Ratio("Discover 10,000 skills in SQLite", large, usual, "1,000", at_most=12)
    name = "Discover 1,000 in SQLite, with 200 MB of assets"
    yield Ratio(name, with_assets, usual, "no assets", at_most=1.2)


def run(folder: Path) -> Iterator[Ratio]:
    yield from folders(folder)
    yield from repository(folder)
    yield from stores(folder)
