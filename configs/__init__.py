"""The typed config schema, and one TOML file for each preset."""
