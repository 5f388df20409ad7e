"""Turns a student's file into HTML. Its input is a line of pictures' addresses, and the file.

It is a confined process of its own, since a file could hang, crash or take over the libraries.
"""

import base64
import io
import json
import sys

from grader.classroom.review.markup import Part, Pictures, cleaned, from_markdown, notebook_parts
from grader.files import decode
from grader.reports.html import environment
from grader.sandbox.readers import confine_this_process

MAX_PAGES = 40
PAGE_PIXELS = 1400
MEMORY_BYTES = 2 << 30


def from_pdf(data: bytes) -> str:
    """Its pages as pictures, so that nothing in it can run."""
    import pypdfium2  # here, like mammoth, since each adds a fifth to the time for a notebook

    document = pypdfium2.PdfDocument(data)
    parts = []
    for number in range(min(len(document), MAX_PAGES)):
        page, file = document[number], io.BytesIO()
        picture = page.render(scale=PAGE_PIXELS / max(page.get_size())).to_pil()
        picture.convert("RGB").save(file, "jpeg", quality=85)
        address = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
        parts.append(f'<img src="{address}" alt="Page {number + 1}">')
    if len(document) > MAX_PAGES:
        parts.append(f"<p>It has {len(document)} pages. Download it to read the rest.</p>")
    return "".join(parts)


def from_word(data: bytes) -> str:
    import mammoth

    converted = mammoth.convert_to_html(io.BytesIO(data), external_file_access=False)
    has_formulas = any("oMath" in each.message for each in converted.messages)
    warning = "<p><b>Its equations cannot be shown here. Download it to read them.</b></p>"
    return f"{warning if has_formulas else ''}{converted.value}"


def parts_of_file(data: bytes, suffix: str, pictures: Pictures) -> list[Part]:
    if suffix in (".pdf", ".docx"):
        return [Part("text", cleaned(from_pdf(data) if suffix == ".pdf" else from_word(data)))]
    text = decode(data)
    if suffix == ".ipynb":
        return notebook_parts(text, pictures)
    if suffix == ".tex":
        return [Part("output", text)]
    convert = cleaned if suffix in (".html", ".htm") else from_markdown
    return [Part("text", convert(text, pictures))]


if __name__ == "__main__":
    template = environment().get_template("review/file.html")
    confine_this_process(MEMORY_BYTES)
    addresses = json.loads(sys.stdin.buffer.readline())
    parts = parts_of_file(sys.stdin.buffer.read(), sys.argv[1], addresses)
    sys.stdout.buffer.write(template.render(parts=parts).encode(errors="replace"))
