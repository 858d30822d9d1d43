"""The "Change over time" tab of the Visit page."""
