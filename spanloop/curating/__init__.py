"""Looking after labels that exist: search, bulk labelling, history, likely mistakes, undoing and deleting."""
