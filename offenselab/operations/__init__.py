"""What is done with a trained model: rescoring, thresholds, cascades, ensembles and reviews."""
