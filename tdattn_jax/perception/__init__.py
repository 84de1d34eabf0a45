"""From frames to what the networks are given, for records and prediction alike."""
