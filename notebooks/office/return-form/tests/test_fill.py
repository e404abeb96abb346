from fill import fill
from pypdf import PdfReader


def test_every_field_is_filled() -> None:
    fields = PdfReader(fill("C-452", "Zoë Adler", "Cracked")).get_form_text_fields()
    assert fields == {"order": "C-452", "customer": "Zoë Adler", "reason": "Cracked"}
