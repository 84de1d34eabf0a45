"""Running a trained model on media and live frames."""
