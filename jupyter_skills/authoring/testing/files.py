"""Which of a skill's files are tests, and which of those are run."""

import re

from jupyter_skills.skill.model import Skill

_JAVASCRIPT = re.compile(r".*\.(?:test|spec)\.m?[jt]s")
_PYTHON = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py")
_OTHER = re.compile(
    r".*\.(?:test|spec)\.(?:c[jt]s|[jt]sx|py|sh)|.*\.bats"
    r"|(?:.*/)?(?:tests?|__tests__)/(?:.*/)?(?:test[_-][^/]*|[^/]*[_-]test)\.(?:[cm]?[jt]s|py|sh)"
)
# A test in one of these is material that the skill hands out, and no test of the skill.
_MATERIAL = re.compile(r"(?:^|/)(?:assets|evals|examples|fixtures|references|templates)/")


def is_javascript_test(name: str) -> bool:
    return bool(_JAVASCRIPT.fullmatch(name)) and not _MATERIAL.search(name)


def is_run(name: str) -> bool:
    if name.startswith("tests/") and (_PYTHON.fullmatch(name) or name.endswith(".ipynb")):
        return True
    return is_javascript_test(name)


def has_tests(skill: Skill) -> bool:
    """Whether any file is run, or lies among the tests and should be said not to run."""
    names = skill.files.fingerprints()
    return any(is_run(name) or (name.startswith("tests/") and why_not_run(name)) for name in names)


def why_not_run(name: str) -> str | None:
    """For a file that is named like a test and is not run, the reason."""
    if is_run(name) or not any(kind.fullmatch(name) for kind in (_JAVASCRIPT, _PYTHON, _OTHER)):
        return None
    if material := _MATERIAL.search(name):
        return f"Not run: it is in {material[0].lstrip('/')}. Move it to tests/."
    if _PYTHON.fullmatch(name):
        return "Not run: Python tests run only from tests/. Move it there."
    return "Not run: a test's name is test_*.py, *.ipynb, *.test.ts or *.test.js."
