"""Continue the agent's paused runs whose requests have all been answered."""

from argparse import Namespace
from collections.abc import Callable

from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.commands.traces import Traces
from jupyter_skills.errors import SkillError
from jupyter_skills.workspace import Workspace


def run(workspace: Workspace, args: Namespace) -> Traces:
    return resume_all(workspace, lambda trace: workspace.agents.resume(trace.conversation))


def resume_all(workspace: Workspace, resume: Callable[[Trace], Trace]) -> Traces:
    """Call `resume` for each run that can go on. One that fails holds up no other."""
    result = Traces([], [])
    paused = [run.trace for run in workspace.agents.paused.all()]
    is_renamed = any(gap.code == "renamed-source" for gap in workspace.gaps)
    for trace in paused:
        about = f"The run “{' '.join(trace.prompt.split())[:60]}”"
        try:
            for id in trace.requests if is_renamed else ():
                workspace.requests.get(id)  # raises for one that lies under the old name
            if waiting := workspace.agents.waits_for(trace):
                way = "Settle that with `approve` or `reject`."
                result.notes.append(f"{about} still waits for {', '.join(waiting)}. {way}")
                continue
            result.runs.append(resume(trace))
            error = result.runs[-1].error
        except SkillError as refusal:
            error = str(refusal)
        if error:
            result.notes.append(f"{about} could not go on. {error}")
            result.failed = True
    if not paused:
        result.notes.append("No run is paused.")
    return result
