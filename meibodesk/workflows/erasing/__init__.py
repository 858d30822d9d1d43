"""Destroying all that a study holds of a subject, or of some cases, as when consent is withdrawn."""
