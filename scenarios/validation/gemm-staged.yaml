# An n x n product through threadgroup memory.
params:
  kernel: staged_1x1  # or staged_8x1, staged_4x4
  n: 1024
  block: 32
  group: 1024
  tile_bytes: 4096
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
            threadgroups: [$n / $block, $n / $block]
            threadgroup: [$group]
            bind:
              a: a
              b: b
              c: c
              p: [$n, $n, $n, 1, 0]
              a_tile: {threadgroup_bytes: $tile_bytes}
              b_tile: {threadgroup_bytes: $tile_bytes}
