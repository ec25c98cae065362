"""Serves a model over HTTP, on Perspective's routes, OpenAI's moderation route and our own."""
