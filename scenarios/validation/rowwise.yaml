# A function of each row of 1024 floats.
params:
  kernel: softmax  # or sigmoid
  rows: 32768
  each: 4  # values a thread; softmax takes only 4
  group: 256
shaders: [arrays.metal]
compile: {defines: {EACH: $each}, fast_math: false}
buffers:
  x: {type: float, count: 1024 * $rows}
  y: {type: float, count: 1024 * $rows, output: true}
command_buffers:
  - encoders:
      - compute: $kernel
        dispatches:
          - {function: $kernel, threads: [1024 * $rows / $each], threadgroup: [$group], bind: {x: x, y: y}}
