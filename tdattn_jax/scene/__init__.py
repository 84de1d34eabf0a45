"""What is seen in one frame. It knows nothing of any problem, and holds no label."""
