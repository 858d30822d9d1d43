"""One subject: visits, overlays, change over time and the report."""
