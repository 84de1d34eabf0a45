"""The steps of `tdattn import fixations`, from a tracker's files to trials."""
