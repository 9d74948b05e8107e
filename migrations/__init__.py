"""Alembic migrations. The server applies them at start; each revision id is the next number."""
