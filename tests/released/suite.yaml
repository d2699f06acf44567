format: 1
scenarios: [pair.yaml, 2s3z-duel]
entrants: [random, scripted]
groups:
  a: "runs/{scenario}/a-*/policy.onnx"
  b: "runs/{scenario}/b-*/policy.onnx"
seeds: 4
seed: 10
tolerance: 0.5
accuracy: true
