"""Reading a failed command's output for the package that it lacked."""

import re
import sys

from jupyter_skills.sandbox.environments import known
from jupyter_skills.sandbox.run import Status

_PYTHON = re.compile(r"No module named '?(\w+)'?$", re.MULTILINE)
_NODE = re.compile(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)")
_PROGRAM = re.compile(r"([\w.+-]+): (?:command )?not found$", re.MULTILINE)
_TYPESCRIPT = re.compile(r"""\.m?ts(?::\d+\n(?:.*\n){2,4}SyntaxError|" for )""")

# Modules that skills often import, whose package has another name.
_DISTRIBUTIONS = {
    "Bio": "biopython",
    "Crypto": "pycryptodome",
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "pymupdf",
    "git": "gitpython",
    "jwt": "pyjwt",
    "pptx": "python-pptx",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_PROGRAMS = {
    "convert": "ImageMagick",
    "node": "Node.js",
    "pdftoppm": "poppler-utils",
    "pdftotext": "poppler-utils",
    "rg": "ripgrep",
    "soffice": "LibreOffice",
}


def advice(kind: str, name: str, skill: str, text: str) -> tuple[str | None, str]:
    """The package that brings a module or a program, if it is known, and what to do about it.

    Args:
        kind: `python`, `npm` or `program`.
        name: What is missing.
        skill: The name of the skill that needs it.
        text: All that the skill says.
    """
    if kind == "program":
        package = known.PROGRAMS.get(name)
        return package, f"Install {package or 'it'}, or add its folder to `sandbox.tools`."
    package = (known.npm_package if kind == "npm" else known.python_package)(name, text)
    command = f"`%skills deps {skill} --add {'npm:' * (kind == 'npm')}{package or 'PACKAGE'}`"
    if package:
        return package, f"Declare it with {command}."
    return None, f"Find out which package brings it, and declare that with {command}."


def missing_dependency(output: str, status: Status) -> list[str]:
    """Say what to install, if the output tells of something missing."""
    output = output[-4000:]
    if (found := _PYTHON.search(output)) and found[1] not in sys.stdlib_module_names:
        package = _DISTRIBUTIONS.get(found[1], found[1])
        where = "the kernel's environment" if status.local else "the sandbox"
        return [f"Python lacks {found[1]}. Install it in {where}: `pip install {package}`"]
    if found := _NODE.search(output):
        where = "on this machine" if status.local else "in the sandbox"
        return [f"Node lacks {found[1]}. Install it {where}: `npm install -g {found[1]}`"]
    if found := _PROGRAM.search(output):
        where = "on the system or in the kernel's environment" if status.local else "in the sandbox"
        package = _PROGRAMS.get(found[1], found[1])
        return [f"There is no program {found[1]}. Install {package} {where}."]
    if _TYPESCRIPT.search(output):
        return ["A TypeScript script needs Node.js 22.18 or later."]
    return []
