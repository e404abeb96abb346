from openpyxl import load_workbook
from workbook import write


def test_values_are_formulas() -> None:
    assert write("assets/stock.csv") == 3
    rows = list(load_workbook("stock.xlsx").active.values)
    assert rows[1] == ("Kettle", 14, 59, "=B2*C2")
    assert rows[-1] == ("Total", None, None, "=SUM(D2:D4)")
