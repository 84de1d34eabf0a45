from tdattn_jax.cli.main import main

main()
