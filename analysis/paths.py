"""Where the book, its data and its build live."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the book inside the package; a checkout has it next door.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
PACKAGES = PACKAGE, PACKAGE.with_name("driftbook")
BOOK = ROOT / "book"
DATA = ROOT / "data"
BUILD = ROOT / "_build"
