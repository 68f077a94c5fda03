params:
  kernel: multiply_add  # or multiply_matrices, read_device, pass_round
  scalar: float
  width: 1  # or 4
  threads: 2**25
  group: 256
  loads: 0  # for each thread
shaders: [peak.metal]
compile: {defines: {SCALAR: $scalar, WIDTH: $width}}
buffers:
  values: {type: $scalar, count: "$width * max(1, $loads * $threads)"}
  results: {type: float, count: 2 * $threads, output: true}
command_buffers:
  - encoders:
      - compute: peak
        dispatches:
          - function: $kernel
            threads: [$threads]
            threadgroup: [$group]
            bind: {values: values, results: results, seed: 1.3}
