"""Trains a predictor on examples, with the records, batches and loops that this needs."""
