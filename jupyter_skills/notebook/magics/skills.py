"""`%skills [VERB]`."""

from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import VerbParser
from jupyter_skills.current import current_workspace
from jupyter_skills.notebook import verbs as kernel_verbs


def run(shell: InteractiveShell, line: str) -> Any:
    """Return the verb's result, which the cell shows and an assignment can keep."""
    parser = VerbParser("%skills", verbs, kernel_verbs)
    args = parser.parse_verb(parser.split(line))
    result = args.run(current_workspace(), args)
    return result.json_with_gaps() if args.json and result is not None else result
