"""What can be done to pictures and studies. The window and the command line both call these."""
