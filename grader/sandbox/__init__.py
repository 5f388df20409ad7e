"""Starting processes, confining them and holding them to limits. It knows no graded language."""
