"""Files in and out: the three kinds that people bring, and Tabard's own export. One module for each."""

from tabard.transfer.formats import FORMATS, export, read_source, run_import
from tabard.transfer.reading import TransferError
from tabard.transfer.work import Work

__all__ = ["FORMATS", "TransferError", "Work", "export", "read_source", "run_import"]
