"""Feeds Tabard's parsers damaged and extreme input: `python -m fuzz`. It runs from a checkout."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "plugins"))
