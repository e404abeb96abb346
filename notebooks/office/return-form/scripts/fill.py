# /// script
# dependencies = ["pypdf==7.4.1"]
# ///
"""Fill in the return form."""

import argparse
from pathlib import Path

from pypdf import PdfWriter

FORM = Path(__file__).parents[1] / "assets/form.pdf"


def fill(order: str, customer: str, reason: str) -> str:
    """Write a filled copy of the form, and return its name."""
    writer = PdfWriter(clone_from=FORM)
    values = {"order": order, "customer": customer, "reason": reason}
    writer.update_page_form_field_values(writer.pages[0], values)
    name = f"return-{order}.pdf"
    writer.write(name)
    return name


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for field in ("order", "customer", "reason"):
        parser.add_argument(f"--{field}", required=True)
    print("Wrote", fill(**vars(parser.parse_args())))
