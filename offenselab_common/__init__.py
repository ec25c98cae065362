"""What the laboratory and the model packages share, and scoring does not need."""
