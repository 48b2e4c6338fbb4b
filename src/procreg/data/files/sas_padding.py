"""Mends the one place where the writers of 32-bit SAS data sets differ.

Rows that share a page with the description start at a multiple of 8 bytes. SAS 9.0 leaves junk in
the 4 bytes that it skips, and Stat/Transfer, which claims to be SAS 9.0, sometimes skips none.
pyreadstat misreads the first kind and pandas the second, both without a word.
"""

import re
import struct
from pathlib import Path

from procreg.record import record

_HEADER, _POINTER, _PAGE_HEAD, _GAP = 300, 12, 24, 4
_SHARED_PAGE, _HAS_ROWS = 0x200, 0xF00


@record
class Padding:
    at: int  # in the file
    rows: int  # on its page
    is_blank: bool
    from_stat_transfer: bool

    def mend(self, path: Path, row_length: int, is_absent: bool) -> None:
        """Leave 4 zero bytes there, which every reader skips."""
        with path.open("r+b") as file:
            file.seek(self.at)
            moved = file.read(self.rows * row_length) if is_absent else b""
            file.seek(self.at)
            file.write(bytes(_GAP) + moved)


def doubtful_padding(path: Path) -> Padding | None:
    with path.open("rb") as file:
        header = file.read(_HEADER)
        if len(header) < _HEADER or header[32] == 0x33:  # 64-bit files need no padding
            return None
        shift, order = 4 if header[35] == 0x33 else 0, "<" if header[37] == 1 else ">"
        start, size = struct.unpack_from(f"{order}II", header, 196 + shift)
        if not (size and re.match(rb"\d\.0000M0", header[216 + shift :])):
            return None
        for page in range(start, path.stat().st_size - _PAGE_HEAD, size):
            file.seek(page)
            kind, blocks, pointers = struct.unpack(f"{order}16xHHH2x", file.read(_PAGE_HEAD))
            if not kind & _HAS_ROWS:
                continue
            if not (kind & _SHARED_PAGE and pointers % 2 and blocks > pointers):
                return None
            at = file.seek(page + _PAGE_HEAD + _POINTER * pointers)
            is_blank = not file.read(_GAP).strip(b"\0 ")
            return Padding(at, blocks - pointers, is_blank, b"WIN\0" in header[224:])
    return None
