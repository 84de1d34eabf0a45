"""The `tdattn` command. Commands import their work lazily, so that `--help` is instant."""
