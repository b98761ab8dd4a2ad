"""The store that several processes share. Importing it needs psycopg."""

from tabard.store.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
