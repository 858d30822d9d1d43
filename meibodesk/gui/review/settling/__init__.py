"""Making one drawing of two people's versions of a case."""
