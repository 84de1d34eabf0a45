"""The types and statistics that both problems share."""
