"""`%skills new NAME --from FUNCTION`, in a real kernel."""

import pandas

from tests.support import write
from tests.support.agent import use

SETUP = """
import os, re, functools
import xml.dom.minidom
import pandas as pd
from dataclasses import dataclass
from decimal import Decimal as D
from math import *
%config InteractiveShell.xmode = "Minimal"

SKU = re.compile(r"[A-Z]+-\\d+")  # as on the invoice
RATES = {"EU": 0.1}; UNUSED = 1
STEP = D("0.01")
sales = pd.DataFrame({"sku": ["AB-1", "x"], "net": [10.0, 5.0]})
COLUMNS = list(sales.columns)
"""
FUNCTIONS = '''
RATES["EU"] = 0.2

@dataclass
class Price:
    net: float
    def gross(self):
        return FREE.net + self.net * (1 + rate("EU"))

FREE = Price(0)
shout = lambda text: text.upper()

@functools.cache
def rate(region):
    return RATES[region]

def total(rows, step=STEP):
    """Adds up the rows,
    with tax.

    More."""
    frame = pd.DataFrame(rows)[COLUMNS]
    # Others are samples.
    nets = [row.net for row in frame.itertuples() if SKU.fullmatch(row.sku)]
    return str(D(fsum(Price(net).gross() for net in nets)).quantize(step))

def tag(text):
    return shout(xml.dom.minidom.parseString(text).firstChild.tagName)
'''
NEEDY = """
import beside
API_KEY = "hunter2-hunter2"
LOGIN = dict(user="ada", password="hunter2")
HEADERS = {}
HEADERS["who"] = os.environ["JUPYTER_SKILLS_USER"]
BIG = list(range(10**4)); BIG.append(1)
def needy():
    %time display(sales)
    return sales, API_KEY, LOGIN, HEADERS, BIG, beside.x, gone
"""


def test_functions_become_a_skill_that_works_everywhere(root, kernel, ws, cli):
    write(root, {"beside.py": "x = 1"})
    for cell in (SETUP, FUNCTIONS, NEEDY):
        kernel.run(cell)
    kernel.run("1 / 0\ndef rate(region): return 99\nclass Price: ...", fails=True)

    shown = kernel.run("%skills new tax --from total tag")
    assert "not carried" not in shown.text
    folder = root / "skills/tax"
    assert (folder / "requirements.txt").read_text() == f"pandas>={pandas.__version__}\n"
    assert "- `total`: Adds up the rows, with tax.\n- `tag`\n" in (folder / "SKILL.md").read_text()
    source = (folder / "scripts/index.py").read_text()
    assert "# as on the invoice" in source
    assert "# Others are samples." in source
    assert "UNUSED" not in source
    kernel.run(
        "import @/skills/tax\nrows = sales.to_dict('records')\n"
        "assert tax.total(rows) == total(rows) == '12.00' and tax.tag('<a/>') == 'A'"
    )
    code = "await (await import('@/skills/tax')).total([{sku: 'AB-1', net: 10}])"
    assert use(ws, "eval", code=code).text == '"12.00"'
    assert cli("check tax --strict --json")["problems"] == []
    assert "1 passed" in cli("test tax")

    shown = kernel.run("%skills new needy --from needy")
    for name, reason in {
        "API_KEY": "may hold a secret",
        "HEADERS": "may hold a secret",
        "LOGIN": "may hold a secret",
        "BIG": "too large",
        "sales": "Its type is DataFrame",
        "beside": "not installed from a package index",
        "gone": "not defined",
        "get_ipython": "only in a notebook",
    }.items():
        [line] = [line for line in shown.text.splitlines() if f"`{name}`, which `needy`" in line]
        assert reason in line
    assert "<code>API_KEY</code>" in shown.html
    assert "hunter2" not in (root / "skills/needy/scripts/index.py").read_text()

    kernel.run("STEP = D(1)")
    for words, message in {
        "totl": "Did you mean 'total'",
        "sales": "is no function",
        "total": "`STEP` has changed",
        "tag --template script": "not allowed with",
    }.items():
        assert message in kernel.run(f"%skills new other --from {words}", fails=True).error
    assert not (root / "skills/other").exists()
    assert "in a cell" in cli("new other --from total", 2)


CHANGED = """
import decimal
from decimal import Decimal
URL = "postgresql://report:Xk29fLq8@db.example.org/sales"
FEES = {"post": Decimal(1)}
FEES["air"] = Decimal("2.50")
class Config:
    rate = 0.10
Config.rate = 0.19
def clean(text): return text.strip()
first, STEPS = None, None
first = clean
STEPS = [clean]
def clean(text): return text.upper()
decimal.getcontext().rounding = decimal.ROUND_HALF_UP
def connect(): return dict(user="ada", password="Xk29fLq8")
def price(): return URL, FEES, Config.rate, first, STEPS, clean, connect
"""


def test_what_would_leak_or_give_another_answer_is_named(root, kernel):
    kernel.run(CHANGED)
    lines = kernel.run("%skills new fees --from price").text.splitlines()
    for name, reason in {
        "URL": "may hold a secret",
        "connect": "holds a password",
        "Config.rate": "A cell has changed it",
        "decimal.getcontext().rounding": "A cell has changed it",
        "first": "No `def` or `class` of this name",
        "STEPS": "holds a value of type function",
    }.items():
        [line] = [line for line in lines if f"`{name}`, which" in line]
        assert reason in line
    source = (root / "skills/fees/scripts/index.py").read_text()
    assert "Xk29" not in source
    assert "'air': Decimal('2.50')" in source
