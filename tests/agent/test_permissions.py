"""The public middlewares obey a plain Deep Agent's own `permissions`."""

import asyncio

import pytest
from deepagents import FilesystemPermission, create_deep_agent
from deepagents.backends import CompositeBackend, FilesystemBackend

from jupyter_skills import InterpreterMiddleware, SkillSyncMiddleware
from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, write
from tests.support.sandbox import GO, CountingShell, results

SECRET = "/** Pays SECRET wages. */\nexport const pay = () => 'SECRET';"


def denying(*paths):
    return [FilesystemPermission(operations=["read"], paths=list(paths), mode="deny")]


@pytest.fixture
def run(root, tmp_path):
    """Run a plain agent with both middlewares, and return its model and its final state."""
    make_skill(root / "skills", "payroll", {"i.ts": SECRET}, entrypoint="i.ts")
    files = {"i.ts": "export * from './key.ts';", "key.ts": SECRET, "open.txt": "Open."}
    make_skill(root / "skills", "tide", files, entrypoint="i.ts")
    box = CountingShell(tmp_path)
    routes = {"/skills/": FilesystemBackend(root / "skills", virtual_mode=True)}
    backend, made = CompositeBackend(default=box, routes=routes), []

    def run(replies, *, view=None, sync=True, **options):
        where = {"view": view} if view else {"backend": backend, "sources": ["/skills/"]}
        made.extend([InterpreterMiddleware(**where), SkillSyncMiddleware(box, **where)])
        for subagent in options.get("subagents", ()):
            subagent["middleware"] = made[-2:]
        model = ScriptedModel(replies)
        agent = create_deep_agent(model, backend=backend, middleware=made[-2:], **options)
        return model, agent.invoke(GO) if sync else asyncio.run(agent.ainvoke(GO))

    yield run
    for middleware in made:
        middleware.close()


PRYING = [
    call("eval", code="(await import('@/skills/payroll')).pay()"),
    call("eval", code="(await import('@/skills/tide')).pay()"),
    call("execute", command="grep -rh . /skills/"),
    "Done.",
]


@pytest.mark.parametrize("sync", [True, False], ids=["invoke", "ainvoke"])
def test_a_denied_skill_or_file_is_not_listed_imported_or_copied(run, sync):
    rules = denying("/skills/payroll/**", "/skills/tide/key.ts")
    model, state = run(PRYING, sync=sync, permissions=rules)
    assert "SECRET" not in str(model.requests)
    assert "Open." in results(state)[-1]


def test_each_agent_has_its_own_permissions(run):
    clerk = {"name": "clerk", "description": "-", "system_prompt": "-"}
    clerk["permissions"] = denying("/skills/**")
    task = call("task", description="Look.", subagent_type="clerk")
    model, state = run({"main": [PRYING[0], task, "Done."], "clerk": PRYING}, subagents=[clerk])
    assert results(state)[0] == '"SECRET"'
    assert "SECRET" not in str(model.requests[2:-1])


def test_a_workspaces_own_rules_hold_too(run, ws, root):
    paths = "[/skills/project/payroll/**, /skills/project/tide/key.ts]"
    write(
        root, {"skills.yaml": f"permissions: [{{operations: [read], paths: {paths}, mode: deny}}]"}
    )
    model, state = run(
        [*PRYING[:2], call("execute", command="grep -rh . /skills/project"), "Done."], view=ws
    )
    assert "SECRET" not in str(model.requests)
    assert "Open." in results(state)[-1]
