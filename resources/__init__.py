"""Models, icons and styles that are installed with MeiboDesk."""
