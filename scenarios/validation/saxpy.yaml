# y += 2 x, in a loop whose stride is the grid.
params: {n: 2**24, groups: 16384}
shaders: [stream.metal]
buffers:
  x: {type: float, count: $n}
  y: {type: float, count: $n, output: true}
  count: {type: uint, values: [$n]}
  factor: {type: float, values: [2]}
command_buffers:
  - encoders:
      - compute: saxpy
        dispatches:
          - function: saxpy
            threadgroups: [$groups]
            threadgroup: [1024]
            bind: {x: x, y: y, count: count, factor: factor}
