params: {n: 64000000}
shaders: [arrays.metal]
buffers:
  part0: {type: float, count: $n}
  part1: {type: float, count: $n}
  whole: {type: float, count: 2 * $n, output: true}
command_buffers:
  - encoders:
      - compute: concatenate
        dispatch_type: concurrent
        dispatches:
          - function: copy_strided
            repeat: 2
            as: i
            threads: [$n]
            threadgroup: [1024]
            bind: {x: part$i, y: {buffer: whole, offset: 4 * $n * $i}, strides: [1, 1]}
