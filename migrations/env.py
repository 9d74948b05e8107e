"""Runs the migrations on the server's connection, inside the transaction that it holds."""

from alembic import context

from tunad_server.storage.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
