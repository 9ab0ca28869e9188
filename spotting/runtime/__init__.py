"""From pictures to results, over an engine."""
