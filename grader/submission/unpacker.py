"""A script that unpacks a tar or 7z archive in memory: `unpacker.py MAX_BYTES MAX_FILES`.

It reads the archive from standard input, and writes a list of names and contents as MessagePack,
or else exits with a sentence that says what is wrong. It is a confined process of its own because
neither tarfile nor py7zr bounds the time and memory that an archive's headers can cost.
"""

import io
import sys
import tarfile

from msgspec import msgpack

from grader.sandbox.readers import confine_this_process

MAX_MEMORY = 1536 << 20
MAX_NAME_LETTERS = 1000
PROGRAMS = (".exe", ".dll", ".pyd", ".so")
"""7-Zip packs these by methods that py7zr lacks, so they are only listed."""

Files = list[tuple[str, bytes | None]]
"""A link has no content."""


class Limits:
    """Counts files before they are unpacked, and exits at the first that is too much."""

    def __init__(self, max_bytes: int, max_files: int) -> None:
        self.max_bytes, self.max_files = max_bytes, max_files
        self.size = self.files = 0

    def count(self, name: str, size: int) -> None:
        self.size += size
        self.files += 1
        if self.size > self.max_bytes:
            sys.exit(f"it unpacks to more than {max(self.max_bytes, 0) >> 20} MB")
        if self.files > self.max_files:
            sys.exit(f"it has more than {self.max_files:,} files")
        if len(name) > MAX_NAME_LETTERS:
            sys.exit(f"it has a name of more than {MAX_NAME_LETTERS:,} letters")


def read_tar(file: io.BytesIO, limits: Limits) -> Files:
    files: Files = []
    with tarfile.open(fileobj=file, encoding="utf-8") as archive:
        for entry in archive:
            limits.count(entry.name, entry.size)
            stream = archive.extractfile(entry) if entry.isfile() else None
            if not entry.isdir():
                files.append((entry.name, stream.read() if stream else None))
        # tarfile takes a damaged header for the end. A whole archive ends with zeros, and
        # reading them also checks the compression's checksum.
        if set(archive.fileobj.read(1 << 20)) != {0}:
            raise EOFError
    return files


def read_7z(file: io.BytesIO, limits: Limits) -> Files:
    try:
        import py7zr
    except ImportError:
        sys.exit("7z archives are not read here without the library py7zr, so unpack it")
    contents = py7zr.io.BytesIOFactory(limits.max_bytes)
    try:
        with py7zr.SevenZipFile(file) as archive:
            for entry in archive.files:
                limits.count(entry.filename, entry.uncompressed)
            entries = [entry for entry in archive.files if not entry.is_directory]
            wanted = {
                e.filename for e in entries if e.is_file and not e.filename.endswith(PROGRAMS)
            }
            archive.extract(targets=wanted, factory=contents)
    except py7zr.PasswordRequired:
        sys.exit("it is protected by a password")
    except py7zr.UnsupportedCompressionMethodError:
        sys.exit("it is packed by an unusual method, so use a plain zip")
    files: Files = [(entry.filename, None) for entry in entries if entry.filename not in wanted]
    while contents.products:
        name, content = contents.products.popitem()
        content.seek(0)
        files.append((name, content.read()))
    return files


def main() -> None:
    confine_this_process(MAX_MEMORY)
    limits = Limits(int(sys.argv[1]), int(sys.argv[2]))
    try:
        with io.BytesIO(sys.stdin.buffer.read()) as file:
            read = read_7z if file.getvalue().startswith(b"7z\xbc\xaf") else read_tar
            files = read(file, limits)
        named = [(name.encode(errors="surrogateescape"), content) for name, content in files]
        sys.stdout.buffer.write(msgpack.encode(named))
    except MemoryError:
        sys.exit("unpacking takes too much memory")
    except Exception:  # the libraries raise a dozen kinds for a damaged archive
        sys.exit("it is damaged, or is not a tar or 7z archive")


if __name__ == "__main__":
    main()
