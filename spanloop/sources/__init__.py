"""Teachers, rules and imported suggestions: weak evidence, before and beside the reviews."""
