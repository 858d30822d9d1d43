"""Fitting a jaw to what networks have read in pictures, and to a person's marks. `reconstruction` has the terms."""
