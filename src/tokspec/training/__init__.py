"""WordCounts to a Vocabulary."""
