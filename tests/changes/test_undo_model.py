"""Random work and restores, held against a model that keeps a whole stack for each file."""

import itertools
import random
from collections import Counter
from typing import NamedTuple

import pytest

from jupyter_skills.changes.change import Actor
from jupyter_skills.errors import ConflictError, NotFoundError
from jupyter_skills.skill.files import File
from jupyter_skills.sources.source import Edit

SKILLS = ["tide", "wind"]
TOP = "/skills/personal"


class Step(NamedTuple):
    act: int
    before: str | None
    after: str | None
    by_person: bool


class Machine:
    def __init__(self, ws, seed):
        self.ws, self.chance = ws, random.Random(seed)
        self.skills = [f"{name}{seed}" for name in SKILLS]
        self.names = [f"{skill}/{name}" for skill in self.skills for name in ("a.md", "b/c.py")]
        self.files = dict.fromkeys(self.names)
        self.stacks = {name: [] for name in self.names}
        self.numbers = itertools.count()
        self.touched = []
        self.last_restore = None
        self.outcomes = Counter()

    def set(self, name, text, act, by_person=True):
        self.stacks[name] = [*self.stacks[name], Step(act, self.files[name], text, by_person)]
        self.touched.append((name, "work"))
        self.files[name], self.last_restore = text, None

    def write(self):
        name, number = self.chance.choice(self.names), next(self.numbers)
        self.ws.write(f"{TOP}/{name}", str(number))
        self.set(name, str(number), number)

    def run_agent(self):
        act = next(self.numbers)
        for name in self.chance.choices(self.names, k=3):
            text = str(next(self.numbers))
            actor, key = Actor("main", "agent"), f"{self.skills[0]}-{act}"
            self.ws.gate.write(f"{TOP}/{name}", text, actor=actor, act=key)
            self.set(name, text, act, by_person=False)

    def delete_skill(self):
        skill, act = self.chance.choice(self.skills), next(self.numbers)
        if names := [name for name in self.below(skill) if self.files[name]]:
            self.ws.delete(f"{TOP}/{skill}")
            for name in names:
                self.set(name, None, act)

    def edit_outside_the_gate(self):
        name, text = self.chance.choice(self.names), str(next(self.numbers))
        source = self.ws.sources["personal"]
        if source.folder:
            (source.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (source.folder / name).write_text(text)
        else:
            with source.transaction():
                source.apply("", [Edit(name, source.current(name), File(text.encode()))])
        self.files[name], self.last_restore = text, None

    def restore_skill(self):
        skill = self.chance.choice(self.skills)
        self.restore(skill, self.below(skill))

    def restore_path(self):
        name = self.chance.choice(self.names)
        self.restore(f"{TOP}/{name}", [name])

    def restore(self, which, names):
        acts = [step.act for name in names for step in self.stacks[name]]
        if not acts:
            self.outcomes["nothing"] += 1
            with pytest.raises(NotFoundError):
                self.ws.restore(which)
            return
        undone = {name: [s for s in self.stacks[name] if s.act == max(acts)] for name in names}
        undone = {name: steps for name, steps in undone.items() if steps}
        goes_further = [how for name, how in self.touched if name in names][-1] == "restore"
        force = False
        for name, steps in undone.items():
            now = self.files[name]
            is_a_missing_path = now is None and len(names) == 1
            force |= now not in (steps[-1].after, steps[0].before) and not is_a_missing_path
            force |= bool(goes_further and steps[0].by_person and now and not steps[0].before)
        if force:
            with pytest.raises(ConflictError):
                self.ws.restore(which)
            self.check()
        change = self.ws.restore(which, force=force)
        self.outcomes["forced" if force else "plain"] += 1
        self.touched += [(name, "restore") for name in undone]
        self.last_restore = change.id, dict(self.files), dict(self.stacks)
        for name, steps in undone.items():
            self.files[name] = steps[0].before
            self.stacks[name] = self.stacks[name][: -len(steps)]

    def redo(self):
        if self.last_restore:
            id, files, stacks = self.last_restore
            self.last_restore = self.ws.restore(id).id, self.files, self.stacks
            self.files, self.stacks = dict(files), dict(stacks)
            self.outcomes["redo"] += 1

    def below(self, skill):
        return [name for name in self.names if name.startswith(f"{skill}/")]

    def check(self):
        paths = [path for skill in self.skills for path in self.ws.gate.files(f"{TOP}/{skill}")]
        found = {path.removeprefix(f"{TOP}/"): self.ws.read(path) for path in paths}
        assert found == {name: text for name, text in self.files.items() if text}


def test_restores_agree_with_the_model(ws, configure):
    outcomes = Counter()
    for seed in range(3):
        machine = Machine(ws, seed)
        work = [machine.write, machine.run_agent, machine.delete_skill]
        undo = [machine.restore_skill, machine.restore_path, machine.redo]
        for _ in range(50):
            machine.chance.choice([*work, machine.edit_outside_the_gate, *undo, *undo])()
            machine.check()
        outcomes += machine.outcomes
    assert outcomes.keys() == {"nothing", "plain", "forced", "redo"}
