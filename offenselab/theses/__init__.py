"""The theses' recipes and published figures."""
