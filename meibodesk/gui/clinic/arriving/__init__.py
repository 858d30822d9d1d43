"""Bringing a patient's pictures in: dropped, chosen, or found in a watched folder."""
