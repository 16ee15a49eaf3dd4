"""What `min_frequency` asks of the merge engine, when weights have scaled the counts."""

from dataclasses import replace

from tokspec.counting.training_data import WordCounts
from tokspec.spec.schema.models import Model
from tokspec.training.merges.engine import Rules


def with_min_frequency(rules: Rules, model: Model, counts: WordCounts) -> Rules:
    """2 means more than one occurrence, whatever its weight. Other values bound weighted counts."""
    min_frequency = getattr(model, "min_frequency", 0)
    if min_frequency != 2 or getattr(model, "weighted_frequency", False):
        return replace(rules, min_count=max(1, min_frequency * counts.scale))
    singles = counts.single_counts or {counts.scale}
    least = 2 * min(singles)
    return replace(rules, min_count=least, single_counts=[n for n in singles if n >= least])
