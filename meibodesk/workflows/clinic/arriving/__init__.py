"""A patient's pictures on their way into the study."""
