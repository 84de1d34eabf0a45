"""The `tdattn` command."""

from tdattn_jax.cli.process import restart_with_huge_pages, set_up_process


def main() -> None:
    restart_with_huge_pages()
    set_up_process()
    from tdattn_jax.cli.main import run

    run()


if __name__ == "__main__":
    main()
