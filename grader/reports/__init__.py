"""Records as people read them. Reports format, and decide nothing."""
