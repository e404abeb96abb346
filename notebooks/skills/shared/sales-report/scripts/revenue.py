#!/usr/bin/env python3
"""Print the revenue of each product in a sales export, and draw it as revenue.svg."""

import argparse
import csv
from collections import defaultdict
from decimal import Decimal
from html import escape
from pathlib import Path


def revenue_by_product(export: Path) -> list[tuple[str, Decimal]]:
    totals: defaultdict[str, Decimal] = defaultdict(Decimal)
    with export.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            totals[row["product"]] += int(row["quantity"]) * Decimal(row["price"])
    return sorted(totals.items(), key=lambda item: item[1], reverse=True)


def chart(title: str, totals: list[tuple[str, Decimal]]) -> str:
    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="22" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (product, total) in enumerate(totals):
        top, width = 36 + 26 * row, round(300 * total / (totals[0][1] or 1))
        shapes += [
            f'<text x="10" y="{top + 15}">{escape(product)}</text>',
            f'<rect x="100" y="{top}" width="{width}" height="20" fill="steelblue"/>',
            f'<text x="{106 + width}" y="{top + 15}">{total}</text>',
        ]
    look = f'width="470" height="{44 + 26 * len(totals)}" font-family="sans-serif" font-size="13"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {look}>{"".join(shapes)}</svg>'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("--title", default="Revenue")
    args = parser.parse_args()
    totals = revenue_by_product(args.export)
    for product, total in totals:
        print(f"{product:<12}{total:>10}")
    Path("revenue.svg").write_text(chart(args.title, totals), encoding="utf-8")


if __name__ == "__main__":
    main()
