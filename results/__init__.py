"""The measured runs, and what makes the generated parts of the manual."""
