"""An eye-tracking study's statistics. They need no network."""
