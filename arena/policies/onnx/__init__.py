"""Policy files: ONNX graphs, and how they are read, built and run."""
