"""Turns the PDF or Word file on standard input into HTML.

It is a process of its own, since a damaged file could hang or crash the libraries.
"""

import base64
import io
import sys

import mammoth
import pypdfium2

MAX_PAGES = 40
PAGE_PIXELS = 1400
MEMORY_BYTES = 2 << 30


def from_pdf(data: bytes) -> str:
    """Its pages as pictures, so that nothing in it can run."""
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
    converted = mammoth.convert_to_html(io.BytesIO(data), external_file_access=False)
    has_formulas = any("oMath" in each.message for each in converted.messages)
    warning = "<p><b>Its equations cannot be shown here. Download it to read them.</b></p>"
    return f"{warning if has_formulas else ''}{converted.value}"


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    convert = {".pdf": from_pdf, ".docx": from_word}[sys.argv[1]]
    sys.stdout.buffer.write(convert(sys.stdin.buffer.read()).encode(errors="replace"))
