# y = a x + y over n floats.
params: {n: 64 * 2**20, a: 2.0, group: 256}
shaders: [saxpy.metal]
buffers:
  x: {type: float, count: $n, fill: random}
  y: {type: float, count: $n, fill: random, output: true}
command_buffers:
  - encoders:
      - compute: saxpy
        dispatches:
          - {function: saxpy, threads: [$n], threadgroup: [$group], bind: {x: x, y: y, a: $a}}
