"""The SQLite file: schema, migrations, the batching writer and queries."""
