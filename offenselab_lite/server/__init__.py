"""A model behind HTTP: Perspective's routes, OpenAI's moderation route, and our own."""
