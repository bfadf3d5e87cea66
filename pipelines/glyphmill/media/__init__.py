"""Decoding and encoding images and clips, and running ONNX models on them."""
