"""What is done to many cases at once. Each action is one transaction, and can be undone as one."""
