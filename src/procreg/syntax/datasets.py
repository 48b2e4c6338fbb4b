"""References to data sets, with their options, and to files."""

from dataclasses import field

from procreg.errors import Position, SasError
from procreg.record import record
from procreg.syntax.grammar import name_text
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import COUNT, NAME, TEXT, VARIABLES, Number, Reader
from procreg.syntax.options import Option, Options, OptionTable
from procreg.syntax.variables import Name, parse_renames


def _row_number(cursor: Cursor) -> int | None:
    return None if cursor.accept("max") else int(COUNT.read(cursor, "OBS"))


def _renames(cursor: Cursor) -> tuple[tuple[Name, Name], ...]:
    if not cursor.sees_assignment():
        return parse_renames(cursor.group().rest())
    start = cursor.take().start  # a single pair may go without parentheses
    cursor.expect("=")
    return parse_renames(cursor.fragment.slice(start, cursor.take("word", "a name").end))


ROW_NUMBER = Reader("whole number or MAX", _row_number)

DATASET_OPTIONS = OptionTable(
    Option("keep", VARIABLES),
    Option("drop", VARIABLES),
    Option("rename", Reader("(old=new ...)", _renames)),
    Option("where", Reader("(condition)", lambda cursor: cursor.group().rest())),
    Option("obs", ROW_NUMBER),
    Option("firstobs", Number(1, whole=True), 1),
    Option("in", NAME),
    Option("type", TEXT),
    Option("label", TEXT),
    Option("encoding", TEXT),
    cosmetic=(
        "compress bufsize bufno reuse index sortedby dldmgaction fileclose "
        "idxname idxwhere obsbuf pointobs sgio spill tobsno extendobscounter eoc"
    ),
    unsupported=(
        "pw read write alter genmax gennum replace cntllev memtype outrep pwreq "
        "repempty role trantab whereup encrypt encryptkey append caslib promote"
    ),
)


@record
class DatasetRef:
    """`library` and `member` are in upper case. A quoted path has `path` and neither of them."""

    library: str
    member: str
    position: Position | None = None
    options: Options = field(default_factory=lambda: Options(DATASET_OPTIONS))
    path: str = ""

    @classmethod
    def named(cls, name: str) -> "DatasetRef":
        """From `member` or `library.member`, in any letter case."""
        library, _, member = name.upper().rpartition(".")
        return cls(library or "WORK", member)

    def __str__(self) -> str:
        return self.path or f"{self.library}.{self.member}"


@record
class FileRef:
    """A quoted path, or a name that FILENAME assigned."""

    text: str
    is_fileref: bool
    position: Position


def read_dataset(cursor: Cursor) -> DatasetRef:
    position = cursor.position
    library = member = path = ""
    if cursor.sees("text"):
        path = cursor.text()
    else:
        item = cursor.take("word", "a data set name")
        word = item.value
        if word.endswith(".") and cursor.sees("word") and not cursor.sees_assignment():
            word += cursor.word()  # SAS allows a blank after the dot
        library, member = ("work", word) if item.suffix else _split(word, position)
    options = Options(DATASET_OPTIONS)
    if cursor.sees("group"):
        options = DATASET_OPTIONS.read(cursor.group(), "a data set")
    return DatasetRef(library.upper(), member.upper(), position, options, path)


def _split(word: str, position: Position) -> tuple[str, str]:
    library, dot, member = word.partition(".")
    if not dot:
        library, member = "work", library
    if not (library.isidentifier() and (member.isidentifier() or member[:1] in ("'", '"'))):
        raise SasError(f"{word.upper()} is not a valid data set name.", position)
    return library, name_text(member)


def read_file(cursor: Cursor) -> FileRef:
    position = cursor.position
    if cursor.sees("word"):
        return FileRef(cursor.word(), True, position)
    return FileRef(cursor.take("text", "a quoted path").value, False, position)


# Which of these an option has tells `procreg check` what a step reads and writes.
INPUT_DATASET = Reader("data set", read_dataset)
OUTPUT_DATASET = Reader("data set", read_dataset)
INPUT_FILE = Reader("file", read_file)
OUTPUT_FILE = Reader("file", read_file)
