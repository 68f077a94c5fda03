# An n x n product from device memory.
params:
  kernel: lanes_down  # or lanes_across, matrices_1x1, matrices_4x4
  n: 1024
  block_x: 32  # elements that a threadgroup covers along each axis of the grid
  block_y: $block_x
  group_x: 32
  group_y: 32
shaders: [gemm.metal]
buffers:
  a: {type: float, count: $n * $n, fill: 1}
  b: {type: float, count: $n * $n, fill: 1}
  c: {type: float, count: $n * $n, output: true}
command_buffers:
  - encoders:
      - compute: multiply
        dispatches:
          - function: $kernel
            threadgroups: [$n / $block_x, $n / $block_y]
            threadgroup: [$group_x, $group_y]
            bind: {a: a, b: b, c: c, p: [$n, $n, $n, 1, 0]}
