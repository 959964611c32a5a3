"""Tables and queries, one file a subject. All SQL lives here."""
