"""The whole study: tables, charts, predictors and snapshots."""
