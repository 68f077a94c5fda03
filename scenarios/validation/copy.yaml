# One 32-bit word a thread.
params: {n: 2**26, group: 1024}
shaders: [stream.metal]
buffers:
  x: {type: float, count: $n}
  y: {type: float, count: $n, output: true}
  count: {type: uint, values: [$n]}
command_buffers:
  - encoders:
      - compute: copy
        dispatches:
          - function: copy
            threadgroups: ["ceil_div($n, $group)"]
            threadgroup: [$group]
            bind: {x: x, y: y, count: count}
