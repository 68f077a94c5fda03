# A kernel that memory limits and one that the cores limit, on the A17 Pro and on every M3.
scenarios: [saxpy, matmul-tiled]
chips: ["a17-pro*", "m3*"]
params:
  side: [8, 16, 32]
