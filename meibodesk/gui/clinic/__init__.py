"""The pages for clinicians and researchers."""
