"""One file a format: records in, records out. Nothing here knows the database."""
