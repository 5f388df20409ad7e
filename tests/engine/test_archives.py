"""Archives of each format, live scripts, and the names inside them."""

import gzip
import io
import stat
import struct
import sys
import tarfile
import zipfile
import zlib
from compression import zstd
from xml.sax.saxutils import escape

import inflate64
import py7zr
import pytest
from helpers import LAB, RIGHT, ROOT, linux_only, needs, run_grader, statuses, write, zipped
from solutions import MISSING_MEAN, SIX_FILES

from grader import GraderError, batch
from grader.submission import archives
from grader.submission.members import MB
from grader.submission.upload import gather_path

MATLAB = {
    path.name: path.read_text("utf-8")
    for path in (ROOT / "fixtures" / LAB / "right" / "matlab_inverse").glob("*.m")
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def tarred(files, compression="gz", **options):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}", **options) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return data.getvalue()


def tar_header(name, **fields):
    """One entry with no content, whatever size it claims."""
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry.tobuf(tarfile.GNU_FORMAT)


def tar_with_huge_header():
    """Zstandard unpacks it fast enough to fill the memory before the time is up."""
    header = tar_header("a", type=tarfile.XHDTYPE, size=4000 * MB)
    return zstd.compress(header) + zstd.compress(bytes(10 * MB)) * 80


def seven_zipped(files, **options):
    data = io.BytesIO()
    with py7zr.SevenZipFile(data, "w", **options) as archive:
        for name, content in files.items():
            archive.writestr(content, name)
    return data.getvalue()


def zipped_by(method, files, **claims):
    """A zip whose list of files makes these `claims`, such as a wrong `file_size`."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            content, facts = as_bytes(content), {}
            if method == archives.DEFLATE64:  # which zipfile cannot write
                deflater = inflate64.Deflater()
                archive.writestr(name, deflater.deflate(content) + deflater.flush())
                facts = {"compress_type": method, "file_size": len(content)}
                facts["CRC"] = zlib.crc32(content)
            else:
                archive.writestr(name, content, method)
            for field, value in (facts | claims).items():
                setattr(archive.getinfo(name), field, value)
    return data.getvalue()


def zipped_in(encoding, files, extra=b""):
    """A zip whose names are in this encoding, with no UTF-8 flag."""

    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits & ~archives.UTF8_FLAG

    entries = {Entry(name): content for name, content in files.items()}
    for entry in entries:
        entry.extra = extra
    return zipped(entries)


def live_script(*cells, start=""):
    """Each cell of code follows a paragraph of text and an example, neither of which is code."""

    def paragraph(style, text):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'

    prose = paragraph("text", "Rozwiązanie (") + paragraph("CodeExampleLine", "error('no')")
    body = "".join(prose + paragraph("code", escape(cell)) for cell in cells)
    word = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'{start}<w:document xmlns:w="{word}"><w:body>{body}</w:body></w:document>'
    return zipped({"matlab/document.xml": document, "matlab/output.xml": "<output/>"})


def flipped(data, index):
    return data[:index] + bytes([data[index] ^ 0xFF]) + data[index + 1 :]


FORMATS = {
    "a.tar": lambda files: tarred(files, ""),
    "a.tar.gz": tarred,
    "a.TGZ": tarred,
    "a.tar (1).gz": tarred,
    "a.tar.bz2": lambda files: tarred(files, "bz2"),
    "a.tar.xz": lambda files: tarred(files, "xz"),
    "a.tar.zst": lambda files: tarred(files, "zst"),
    "zstandard.zip": lambda files: zipped_by(archives.ZSTANDARD, files),
    "a.7z": seven_zipped,
    "renamed 7z.zip": seven_zipped,
    "deflate64.zip": lambda files: zipped_by(archives.DEFLATE64, files),
    "bzip2.zip": lambda files: zipped_by(archives.BZIP2, files),
    "lzma.zip": lambda files: zipped_by(archives.LZMA, files),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_graded(grader, tmp_path, name):
    code = {f"Żółć/{path}": text for path, text in SIX_FILES.items()} | {"empty.py": ""}
    rest = {"answers.md": "42", "tool.exe": "MZ", "__MACOSX/a.py": MISSING_MEAN}
    path = write(tmp_path, {name: FORMATS[name](code | rest)}) / name
    assert grader.grade(path).score == 6
    upload = gather_path(path)
    assert upload.files == {path: text.encode() for path, text in code.items()}
    assert (upload.others, upload.documents) == (("answers.md", "tool.exe"), {"answers.md": b"42"})
    assert list(tmp_path.iterdir()) == [path]


def test_formats_nest(grade):
    assert grade({"a.zip": zipped({"b.7z": seven_zipped({"c.tgz": tarred(SIX_FILES)})})}).score == 6


ONE = {"a.py": RIGHT}
TWO = tarred({"a.txt": "", "b.py": RIGHT}, "")
END = bytes(1024)
LINK = {"linkname": str(ROOT / "fixtures" / LAB / "right" / "inverse.py")}
ENTITY = '<!DOCTYPE d [<!ENTITY a "b">]>'
REFUSED = {
    "cut.tgz": (lambda: tarred(ONE)[:-40], "damaged"),
    "checksum.tgz": (lambda: flipped(tarred(ONE), -6), "damaged"),
    "cut.tar": (lambda: TWO[:512], "damaged"),
    "header.tar": (lambda: flipped(TWO, 520), "damaged"),
    "no tar.gz": (lambda: gzip.compress(b"1,2,3"), "not a tar"),
    "bomb.tar": (lambda: tar_header("a.bin", size=401 * MB), "unpacks to more than 400 MB"),
    "long name.tgz": (lambda: tarred({"a" * MB: ""}), "more than 1,000 letters"),
    "many.tgz": (lambda: gzip.compress(tar_header("a") * 100_001), "more than 100,000 files"),
    "link.tar": (lambda: tar_header("a.py", type=tarfile.SYMTYPE, **LINK) + END, "it is a link"),
    "hard.tar": (lambda: tar_header("a.py", type=tarfile.LNKTYPE, **LINK) + END, "it is a link"),
    "large.tgz": (lambda: tarred({"a.py": bytes(MB + 1)}), "larger than 1 MB"),
    "cut.7z": (lambda: seven_zipped(ONE)[:-40], "damaged"),
    "flipped.7z": (lambda: flipped(seven_zipped(ONE), 100), "damaged"),
    "text.7z": (lambda: "text", "not an archive"),
    "secret.7z": (lambda: seven_zipped(ONE, password="x"), "password"),
    "names.7z": (lambda: seven_zipped(ONE, password="x", header_encryption=True), "password"),
    "secret.zip": (lambda: zipped_by(archives.DEFLATE, ONE, flag_bits=1), "password"),
    "ppmd.zip": (lambda: zipped_by(archives.STORED, ONE, compress_type=98), "unusual method"),
    "link.zip": (lambda: zipped_by(0, ONE, external_attr=stat.S_IFLNK << 16), "it is a link"),
    "bzip2 lies.zip": (lambda: zipped_by(archives.BZIP2, ONE, file_size=9), "damaged"),
    "lzma lies.zip": (lambda: zipped_by(archives.LZMA, ONE, file_size=9), "damaged"),
    "zstandard lies.zip": (lambda: zipped_by(archives.ZSTANDARD, ONE, file_size=9), "damaged"),
    "cut.tar.zst": (lambda: tarred(ONE, "zst")[:-40], "damaged"),
    "deflate64 lies.zip": (lambda: zipped_by(archives.DEFLATE64, ONE, file_size=9), "damaged"),
    "renamed rar.zip": (lambda: b"Rar!\x1a\x07\x01\x00", "RAR archives are not read"),
    "cut.mlx": (lambda: live_script("a = 1")[:-40], "damaged"),
    "other.mlx": (lambda: zipped(ONE), "not a live script"),
    "entities.mlx": (lambda: live_script("a = 1", start=ENTITY), "entities"),
    "bomb.mlx": (lambda: live_script(" " * 4 * MB), "larger than 4 MB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_archive_is_held_with_its_cause(grade, name):
    content, words = REFUSED[name]
    result = grade({name: content()})
    assert (result.outcome, result.score) == ("needs_review", None)
    assert words in result.reason.partition(" cannot be read: ")[2]


@linux_only
def test_a_huge_header_meets_the_memory_limit():
    file = io.BytesIO(tar_with_huge_header())
    with pytest.raises(GraderError, match="too much memory"):
        list(archives.members_of(file, archives.Allowance(seconds=300)))


@linux_only
def test_a_link_in_a_7z_is_not_followed(grade, tmp_path):
    (tmp_path / "a.py").symlink_to(write(tmp_path, {"b.py": RIGHT}) / "b.py")
    with py7zr.SevenZipFile(tmp_path / "a.7z", "w") as archive:
        archive.write(tmp_path / "a.py", "a.py")
    assert "it is a link" in grade({"a.7z": (tmp_path / "a.7z").read_bytes()}).reason


@pytest.mark.parametrize(
    ("limit", "words"),
    [({"size": MB}, "b.7z cannot be read: it unpacks"), ({"seconds": 0}, "8 s")],
)
def test_archives_share_one_allowance(grade, monkeypatch, limit, words):
    monkeypatch.setattr("grader.submission.upload.Allowance", lambda: archives.Allowance(**limit))
    files = {"a.bin": bytes(MB // 2 + 1)}
    assert words in grade({"a.tgz": tarred(files), "b.7z": seven_zipped(files)}).reason


def test_without_the_staffs_libraries_the_file_is_named(grade, tmp_path, monkeypatch):
    files = {name: FORMATS[name](ONE) for name in ("a.7z", "deflate64.zip")}
    monkeypatch.setitem(sys.modules, "inflate64", None)
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path, {"py7zr.py": "raise ImportError"})))
    reason = grade(files).reason
    assert "a.7z cannot be read: 7z archives are not read here" in reason
    assert "Deflate64 zips are not read here" in reason


@needs("octave-cli")
def test_live_scripts_are_graded_as_their_code(grade):
    result = grade({name + "lx": live_script(text) for name, text in MATLAB.items()})
    assert (result.score, statuses(result)) == (6, {})


@needs("octave-cli")
def test_a_live_script_is_compared_with_its_namesake(grade):
    text = MATLAB["least_squares.m"]
    assert grade(MATLAB | {"least_squares.mlx": live_script(text)}).score == 6
    other = live_script(text.replace("\n", "\nM = M + 1;\n", 1))
    reason = grade(MATLAB | {"least_squares.mlx": other}).reason
    assert "differently in least_squares.m and least_squares.mlx/least_squares.m" in reason


def test_a_live_scripts_cells_are_joined(tmp_path):
    write(tmp_path, {"lab/Main.MLX": live_script("a = 1 < 2;\n% ż", "b = a & a;")})
    assert gather_path(tmp_path).files == {"lab/Main.m": "a = 1 < 2;\n% ż\nb = a & a;\n".encode()}


CLASS = {"Łucja Ćma/a.py": RIGHT, "Józef Nowak/a.py": MISSING_MEAN, "Ewa Ślązak/a.py": RIGHT}
CLASSES = {
    "Windows": lambda files: zipped_in("cp852", files),
    "macOS": lambda files: zipped_in("utf-8", files),
    "Windows tar": lambda files: tarred(files, format=tarfile.USTAR_FORMAT, encoding="cp852"),
    "7z": seven_zipped,
    "Deflate64": FORMATS["deflate64.zip"],
}


def graded_class(path):
    results = batch(path, path.with_name("out"), lab=LAB, course=ROOT, unconfined=True)
    return {result.submission: result.score for result in results}


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_keeps_its_names_in_each_format(tmp_path, name):
    path = write(tmp_path, {"class": CLASSES[name](CLASS)}) / "class"
    assert graded_class(path) == {"Łucja Ćma": 6, "Józef Nowak": 5, "Ewa Ślązak": 6}


def test_a_class_that_cannot_be_read_gets_a_remedy(tmp_path):
    write(tmp_path, {"class.7z": seven_zipped(CLASS, password="x")})
    with pytest.raises(GraderError, match=r"password\. Unpack it and give the folder"):
        graded_class(tmp_path / "class.7z")


def test_one_encoding_serves_a_whole_zip(tmp_path):
    names = ["RÓŻĄ.py", "żółć.py"]
    names[0].encode("cp852").decode("utf-8")  # alone, it would pass for UTF-8
    write(tmp_path, {"a.zip": zipped_in("cp852", dict.fromkeys(names, ""))})
    assert list(gather_path(tmp_path).files) == names


@pytest.mark.parametrize(("made_for", "due"), [(b"____.py", "Иван.py"), (b"old.py", "____.py")])
def test_the_unicode_path_counts_unless_it_is_stale(tmp_path, made_for, due):
    field = struct.pack("<BL", 1, zlib.crc32(made_for)) + "Иван.py".encode()
    extra = struct.pack("<HH", 0x7075, len(field)) + field + b"\xfe\xca\0\0"
    write(tmp_path, {"a.zip": zipped_in("ascii", {"____.py": ""}, extra)})
    assert list(gather_path(tmp_path).files) == [due]


@linux_only
def test_names_on_disk_are_the_same_in_an_ascii_locale(tmp_path):
    write(tmp_path, {"s/żółć.py": RIGHT, "s/Łódz\u0301/b.py": MISSING_MEAN})
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run_grader("grade", tmp_path / "s", "--lab", LAB, "--json", tmp_path / "r.json", env=locale)
    assert "differently in żółć.py and Łódź/b.py" in (tmp_path / "r.json").read_text("utf-8")
