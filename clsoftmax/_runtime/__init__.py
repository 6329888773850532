"""From arguments to a prepared call: check, place, prepare and cache."""
