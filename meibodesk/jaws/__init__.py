"""Dental scans as plain values and pure functions. Lengths are millimetres, unless a name says otherwise."""
