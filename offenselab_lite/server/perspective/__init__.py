"""Answers the routes of Google's Perspective API."""
