"""Running student code in workers: limited, confined, and never believed."""
