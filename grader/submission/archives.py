"""Reading the files in a zip, a tar, a 7z archive or a MATLAB live script, all in memory."""

import bz2
import copy
import io
import lzma
import stat
import subprocess
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, ZipInfo

from msgspec import Struct, msgpack

from grader.errors import GraderError
from grader.files import decode
from grader.submission.members import (
    MAX_ARCHIVE_BYTES,
    MAX_ENTRIES,
    MAX_TOTAL_BYTES,
    MB,
    Member,
    clean_name,
)

MAX_SECONDS = 8
UNPACKER = Path(__file__).with_name("unpacker.py")
UNPACKER_MARKS = (b"7z\xbc\xaf", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
"""How 7z, gzip, bzip2, xz and Zstandard files begin."""
NAME_ENCODINGS = ("utf-8", "cp852")
"""Of names that declare none: macOS and Linux write UTF-8, and Windows its OEM code page."""

# From the zip specification, APPNOTE.TXT.
STORED, DEFLATE, DEFLATE64, BZIP2, LZMA, ZSTANDARD = 0, 8, 9, 12, 14, 93
ENCRYPTED_FLAG, UTF8_FLAG = 0x1, 0x800
UNICODE_PATH_FIELD = b"\x75\x70"


class Allowance(Struct):
    """What the tar and 7z archives of one submission may still use between them."""

    size: int = MAX_TOTAL_BYTES
    seconds: float = MAX_SECONDS


def members_of(file: IO[bytes], allowance: Allowance) -> Iterator[Member]:
    """The files in an archive. Its first bytes tell the format, since students rename archives."""
    head = file.read(512)
    file.seek(0)
    if head.startswith(b"Rar!"):
        raise GraderError("RAR archives are not read, so use a zip")
    needs_unpacker = head.startswith(UNPACKER_MARKS) or head[257:262] == b"ustar"
    for member in _unpacked(file, allowance) if needs_unpacker else zip_members(file):
        parts = member.path.replace("\\", "/").split("/")
        path = "/".join(part for part in parts if part not in ("", ".", ".."))
        if path and parts[-1]:  # a folder's name ends with a slash
            yield member._replace(path=clean_name(path))


def reason(error: Exception) -> str:
    """Why a file cannot be read, in words for a student."""
    text = clean_name(str(error)[:200])
    return text if isinstance(error, GraderError | PermissionError) else f"it is damaged ({text})"


def _decoded(names: Iterable[bytes]) -> dict[bytes, str]:
    """The text of each name. One encoding is chosen for all the names of an archive."""
    texts = {name: name.decode("latin-1") for name in names}
    if unclear := [name for name in texts if not name.isascii()]:
        lines = b"\n".join(name.replace(b"\n", b"?") for name in unclear)
        texts.update(zip(unclear, decode(lines, NAME_ENCODINGS).split("\n"), strict=True))
    return texts


def _unpacked(file: IO[bytes], allowance: Allowance) -> Iterator[Member]:
    """The files of a tar or 7z archive, as the unpacker's process returns them."""
    data = file.read(MAX_ARCHIVE_BYTES + 1)
    if len(data) > MAX_ARCHIVE_BYTES:
        raise GraderError(f"it is larger than {MAX_ARCHIVE_BYTES // MB} MB")
    # -P keeps the unpacker's own folder off the module path.
    command = [sys.executable, "-P", str(UNPACKER), str(allowance.size), str(MAX_ENTRIES)]
    started = time.monotonic()
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=allowance.seconds)
    except subprocess.TimeoutExpired:
        raise GraderError(f"unpacking takes more than {MAX_SECONDS} seconds") from None
    finally:
        allowance.seconds -= time.monotonic() - started
    if done.returncode:
        raise GraderError(done.stderr.decode(errors="replace").strip() or "it is damaged")
    allowance.size -= len(done.stdout)
    files = msgpack.decode(done.stdout, type=list[tuple[bytes, memoryview | None]])
    names = _decoded(name for name, _ in files)
    for name, content in files:
        if content is None:
            yield Member(names[name], 0, None)
        else:
            opener = partial(io.BytesIO, content)
            yield Member(names[name], len(content), opener, zlib.crc32(content))


def zip_members(file: IO[bytes]) -> Iterator[Member]:
    """The entries of a zip. Each is inflated only when it is opened."""
    try:
        archive = ZipFile(file)
    except BadZipFile:
        raise GraderError("it is damaged, or is not an archive") from None
    entries = [(info, _declared_name(info)) for info in archive.infolist()]
    guessed = _decoded(_name_bytes(info) for info, name in entries if not name)
    for info, name in entries:
        is_link = stat.S_ISLNK(info.external_attr >> 16)
        opener = None if is_link else partial(_open_entry, archive, info)
        yield Member(name or guessed[_name_bytes(info)], info.file_size, opener, info.CRC)


def _name_bytes(info: ZipInfo) -> bytes:
    """The bytes of a name without the UTF-8 flag, which zipfile reads as cp437."""
    return info.orig_filename.encode("cp437")


def _declared_name(info: ZipInfo) -> str | None:
    """An entry's name, if the UTF-8 flag or Info-ZIP's Unicode path field settles it."""
    if info.flag_bits & UTF8_FLAG:
        return info.filename
    # The field is its id, its size, version 1, the checksum of the plain name, and the name.
    checksum = zlib.crc32(_name_bytes(info)).to_bytes(4, "little")
    before, found, after = info.extra.partition(b"\1" + checksum)
    if found and before[-4:-2] == UNICODE_PATH_FIELD:
        return after[: int.from_bytes(before[-2:], "little") - len(found)].decode(errors="replace")
    return None


def _open_entry(archive: ZipFile, info: ZipInfo) -> IO[bytes]:
    if info.flag_bits & ENCRYPTED_FLAG:
        raise GraderError("it is protected by a password")
    if info.compress_type in (STORED, DEFLATE):
        return archive.open(info)
    if info.compress_type not in INFLATERS:
        raise GraderError("it is packed by an unusual method, so use a plain zip")
    # zipfile lacks Deflate64, and inflates the others with no bound on memory.
    # So it is asked for the packed bytes, as if they were stored and had no checksum.
    packed = copy.copy(info)
    packed.compress_type, packed.file_size = STORED, info.compress_size
    del packed.CRC
    with archive.open(packed) as stream:
        source = stream.read(2 * info.file_size + 1024)  # no method makes a file longer than that
    data = INFLATERS[info.compress_type](source, info.file_size)
    if zlib.crc32(data) != info.CRC:
        raise ValueError("wrong checksum")
    return io.BytesIO(data)


def _inflate_deflate64(source: bytes, size: int) -> bytes:
    try:
        from inflate64 import Inflater
    except ImportError:
        raise GraderError(
            "Deflate64 zips are not read here without the library inflate64, so unpack it"
        ) from None
    inflater, data = Inflater(), bytearray()
    # So few bytes inflate to 30 MB at most. inflate64 never frees its input, so one buffer serves.
    chunk = bytearray(1024)
    for start in range(0, len(source), len(chunk)):
        chunk[:] = source[start : start + len(chunk)].ljust(len(chunk), b"\0")
        data += inflater.inflate(chunk)
        if len(data) >= size:
            break
    return bytes(data[:size])


def _inflate_bzip2(source: bytes, size: int) -> bytes:
    return bz2.BZ2Decompressor().decompress(source, size)


def _inflate_lzma(source: bytes, size: int) -> bytes:
    # An .lzma file is the same five bytes of settings, a length (here: unknown) and the stream.
    file = source[4:9] + b"\xff" * 8 + source[9:]
    return lzma.LZMADecompressor(lzma.FORMAT_ALONE).decompress(file, size)


def _inflate_zstandard(source: bytes, size: int) -> bytes:
    try:
        from compression import zstd
    except ImportError:
        raise GraderError("this Python was built without Zstandard, so use a plain zip") from None
    return zstd.ZstdDecompressor().decompress(source, size)


INFLATERS = {
    DEFLATE64: _inflate_deflate64,
    BZIP2: _inflate_bzip2,
    LZMA: _inflate_lzma,
    ZSTANDARD: _inflate_zstandard,
}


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
    text = document.decode()
    if "<!ENTITY" in text:  # MATLAB writes none, and they can expand a hundredfold
        raise ValueError("it defines XML entities")
    paragraphs = [
        "".join(run.text or "" for run in paragraph.iter(f"{WORD}t")) + "\n"
        for paragraph in ElementTree.fromstring(text).iterfind(f"{WORD}body/{WORD}p")
        if paragraph.find(f"{WORD}pPr/{WORD}pStyle[@{WORD}val='code']") is not None
    ]
    return "".join(paragraphs).encode()
