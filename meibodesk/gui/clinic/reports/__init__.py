"""Previewing, printing and saving reports, and what the clinic puts on them."""
