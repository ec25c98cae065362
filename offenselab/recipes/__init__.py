"""Our recipes and the theses', and the figures that the theses published."""
