"""Where people who answer a question rightly or wrongly look (Jiang et al., CVPR 2020)."""
