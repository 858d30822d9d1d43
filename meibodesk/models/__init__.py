"""Networks, their training and their files. No Qt and no database."""
