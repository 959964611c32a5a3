"""An annotator who knows the right spans, played against the real queue to measure human time."""
