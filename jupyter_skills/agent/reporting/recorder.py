"""Filling in a trace from what a graph streams."""

from typing import Any, cast

from langchain_core.messages import AIMessage, AIMessageChunk, ToolMessage

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.graph.approval import verdict
from jupyter_skills.agent.graph.observing import observed
from jupyter_skills.agent.reporting.steps import State, Step, Use
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.agent.specs import agent_specs
from jupyter_skills.sources.paths import SKILLS, normalise, relative, within

MODES = ["messages", "tasks"]


class Recorder:
    """A step has the id of its LangGraph task, which is the same when a run is resumed."""

    def __init__(self, env: AgentEnvironment, trace: Trace) -> None:
        self._env = env
        self._trace = trace
        self._steps = {step.id: step for step in trace.steps}

    def add(self, namespace: tuple[str, ...], mode: str, data: Any) -> None:
        parent = _task(namespace[-1]) if namespace else None
        if mode == "messages":
            self._token(parent, *data)
        elif data["name"] == "tools" and "input" in data:
            step, (call,) = self._step(data["id"], parent), data["input"]
            step.tool, step.args, step.call = call["name"], call["args"], call["id"]
        elif isinstance(data.get("result"), dict):
            for message in _messages(data["result"].get("messages")):
                if isinstance(message, AIMessage) and data["name"] == "model":
                    self._reply(data["id"], parent, message)
                elif isinstance(message, ToolMessage) and not data["name"].endswith("_agent"):
                    self._result(parent, message)

    def _token(self, parent: str | None, chunk: Any, about: dict[str, Any]) -> None:
        is_reply = about["langgraph_node"] == "model" and about.get("lc_source") != "summarization"
        if is_reply and isinstance(chunk, AIMessageChunk) and chunk.text:
            self._step(_task(about["langgraph_checkpoint_ns"]), parent).text += chunk.text

    def _reply(self, id: str, parent: str | None, message: AIMessage) -> None:
        trace = self._trace
        trace.calls += 1
        if usage := message.usage_metadata:
            if trace.calls == 1:
                trace.first_input_tokens = usage["input_tokens"]
            trace.input_tokens = (trace.input_tokens or 0) + usage["input_tokens"]
            trace.output_tokens = (trace.output_tokens or 0) + usage["output_tokens"]
            trace.cached_tokens += usage.get("input_token_details", {}).get("cache_read") or 0
        if message.text.strip() or id in self._steps:
            step = self._step(id, parent)
            step.text, step.state = str(message.text), "done"

    def _result(self, parent: str | None, message: ToolMessage) -> None:
        steps = reversed(self._trace.below(parent))
        step = next((step for step in steps if step.call == message.tool_call_id), None)
        if step is None:  # of an earlier run
            return
        gate = verdict(message)
        step.text = str(message.text) or "(no text)"
        step.request = gate.get("request")
        step.state = cast(
            State, gate.get("status", "error" if message.status == "error" else "done")
        )
        seen = observed(message)
        step.outage = seen["outage"]
        modules = message.artifact["files"] if step.tool == "eval" and message.artifact else []
        for path in modules:
            self._use(step, path, is_module=True)
        for path in seen["files"]:
            self._use(step, path, seen.get("lines"))

    def _use(
        self,
        step: Step,
        path: str,
        lines: tuple[int, int, int] | None = None,
        *,
        is_module: bool = False,
    ) -> None:
        """Note that a step read or ran a file, if that lies in a skill."""
        if not within(path, SKILLS):
            return
        prefixes = {spec.name: spec.prefixes for spec in agent_specs(self._env)}.get(step.agent)
        skill = self._env.agent_view(prefixes).catalog().holder_of(path)
        if skill is None:
            return
        # The interpreter holds all of a skill's Python. The sandbox tells which files were loaded.
        entry = normalise(f"{skill.path}/{skill.entrypoint}")
        if is_module and path.endswith(".py") and path != entry:
            return
        use = self._trace.skills.setdefault(skill.name, Use())
        use.imported |= step.tool == "eval"
        _add(step.skills, skill.name)
        _add(use.agents, step.agent)
        _add(use.files, relative(path, skill.path))
        if lines and path == skill.manifest_path:
            first, count, use.lines = lines
            whole = range(first, first + count)
            use.seen[step.agent] = sorted({*use.seen.get(step.agent, ()), *whole})

    def _step(self, id: str, parent: str | None) -> Step:
        if id not in self._steps:
            caller = self._steps.get(parent or "")
            agent = caller.args.get("subagent_type", caller.agent) if caller else self._trace.agent
            self._steps[id] = Step(id, agent, parent)
            self._trace.steps.append(self._steps[id])
        return self._steps[id]


def _task(namespace: str) -> str:
    return namespace.rpartition(":")[2]


def _messages(written: Any) -> list[Any]:
    """The messages in a task's result, which wraps them if it wrote more than once."""
    if isinstance(written, dict):
        return [message for each in written.get("$writes", ()) for message in _messages(each)]
    return written if isinstance(written, list) else [written]


def _add(names: list[str], name: str | None) -> None:
    if name and name not in names:
        names.append(name)
