"""The data folder: its tables, their validation and their splits."""
