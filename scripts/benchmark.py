"""Time procreg and its peers side by side, check that the answers agree, and print the ratios.

    python scripts/benchmark.py [rows...] [--quick]

The exit status is 1 if an answer differs or a row fails. A missed goal is only reported.
To add a row, write a function with `@row` in a module of scripts/benchmarks/.
"""

import argparse
import os
import sys


def main() -> int:
    # These hold OpenBLAS to an older processor, and it reads them when numpy is imported.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    from benchmarks import report
    from benchmarks.harness import find_rows

    rows = find_rows()
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="rows:\n" + "\n".join(f"  {name:21}{row.title}" for name, row in rows.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", help="the rows to run (default: all)")
    parser.add_argument("--quick", action="store_true", help="small sizes; goals are not judged")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.rows if name not in rows]:
        parser.error(f"no row is called {unknown[0]}; choose from {', '.join(rows)}")
    return report.run([rows[name] for name in arguments.rows or rows], arguments.quick)


if __name__ == "__main__":
    sys.exit(main())
