"""A network as an ONNX graph, written from its description and its arrays."""
