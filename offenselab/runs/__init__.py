"""A run's folder, its identity and its saved results."""
