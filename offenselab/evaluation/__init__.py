"""From probabilities to figures."""
