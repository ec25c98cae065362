"""The routes of Google's Perspective API."""
