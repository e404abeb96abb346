"""Make stock.xlsx of a CSV file."""

import csv
import sys

from openpyxl import Workbook
from openpyxl.styles import Font


def write(source: str) -> int:
    """Write the workbook, and return the number of products."""
    with open(source, newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    book = Workbook()
    sheet = book.active
    sheet.append(["Product", "Count", "Price", "Value"])
    for line, row in enumerate(rows, start=2):
        sheet.append([row["product"], int(row["count"]), float(row["price"]), f"=B{line}*C{line}"])
        sheet[f"A{line}"].data_type = "s"  # a name is text, even if it begins with =
    sheet.append(["Total", None, None, f"=SUM(D2:D{len(rows) + 1})"])
    for cell in sheet[1]:
        cell.font = Font(bold=True)
    book.save("stock.xlsx")
    return len(rows)


if __name__ == "__main__":
    print(f"Wrote {write(sys.argv[1])} products to stock.xlsx")
