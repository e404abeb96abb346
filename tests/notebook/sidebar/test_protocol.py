import runpy

from tests.support import REPOSITORY


def test_the_typescript_types_are_those_of_python():
    generator = runpy.run_path(str(REPOSITORY / "labextension/generate_protocol.py"))
    stored = generator["TARGET"].read_text(encoding="utf-8")
    assert stored == generator["TypeScriptModule"]().text(), "Run `npm run protocol`."
