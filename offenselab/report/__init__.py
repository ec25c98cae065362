"""Lays results out for people, as text, tables and pages."""
