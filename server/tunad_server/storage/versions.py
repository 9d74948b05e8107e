"""The schema version of a database, and its migration."""

import sqlalchemy as sa

from tunad_server.domain.errors import InvalidArgumentError
from tunad_server.storage import schema


def read_schema_version(connection: sa.Connection) -> str | None:
    """Return None if the database has no tunad tables. Reject a newer release's database."""
    if not sa.inspect(connection).has_table(schema.VERSION_TABLE):
        return None
    version = connection.scalar(sa.text(f"SELECT version_num FROM {schema.VERSION_TABLE}")) or "0"
    if not version.isdecimal() or int(version) > int(schema.VERSION):
        raise InvalidArgumentError(
            f"the database is at version {version}, from a newer release of tunad; "
            f"this one supports versions up to {schema.VERSION}, so upgrade tunad"
        )
    return str(version)


def migrate_schema(connection: sa.Connection) -> None:
    # Most starts have nothing to migrate, and Alembic is slow to import.
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "tunad_migrations:.")
    command.upgrade(settings, "head")
