"""Reading a report back."""

import pypdfium2


def text_of_pdf(path):
    """Returns the text of each page, with single spaces."""
    pages = pypdfium2.PdfDocument(path.read_bytes())
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pages]
