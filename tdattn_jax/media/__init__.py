"""Reading, drawing on and writing videos and pictures."""
