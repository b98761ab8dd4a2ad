"""Tabard: a tabletop role-playing bot. This package is the library that its plugins stand on."""

__version__ = "0.2.0"
