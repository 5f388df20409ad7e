"""The code inside a MATLAB live script: a zip that holds the text and the code as Word's XML."""

import io

from grader.errors import GraderError
from grader.intake.archives import zip_members
from grader.intake.members import MB, Member

DOCUMENT = "matlab/document.xml"
MAX_DOCUMENT_BYTES = 4 * MB
WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def document_in(live_script: bytes) -> Member:
    """The part that holds the text and the code. The other parts are results and pictures."""
    for member in zip_members(io.BytesIO(live_script)):
        if member.path == DOCUMENT:
            if member.size > MAX_DOCUMENT_BYTES:
                raise GraderError(f"its text is larger than {MAX_DOCUMENT_BYTES // MB} MB")
            return member
    raise GraderError("it is not a live script, so save it as an .m file")


def matlab_in(document: bytes) -> bytes:
    """The code paragraphs as an .m file, whose lines have the numbers that the editor shows."""
    from xml.etree import ElementTree

    text = document.decode()
    if "<!ENTITY" in text:  # MATLAB writes none, and they can expand a hundredfold
        raise ValueError("it defines XML entities")
    paragraphs = [
        "".join(run.text or "" for run in paragraph.iter(f"{WORD}t")) + "\n"
        for paragraph in ElementTree.fromstring(text).iterfind(f"{WORD}body/{WORD}p")
        if paragraph.find(f"{WORD}pPr/{WORD}pStyle[@{WORD}val='code']") is not None
    ]
    return "".join(paragraphs).encode()
