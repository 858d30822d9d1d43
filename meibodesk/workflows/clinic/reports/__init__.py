"""The two reports of a visit: one for the patient, and one for the record."""
