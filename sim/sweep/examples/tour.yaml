# A kernel that memory limits, one that the cores limit, and a frame, on the A17 Pro and on every M3.
scenarios: [saxpy, matmul-tiled, deferred]
chips: ["a17-pro*", "m3*"]
params:
  side: [8, 16, 32]
