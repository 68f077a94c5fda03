# One threadgroup of 32 SIMD groups for each core.
params:
  access: load  # or store
  stride: 1  # words between lanes
  trips: 2048
  cores: 38
shaders: [probes.metal]
buffers:
  words: {type: uint, count: 32 * $stride, output: true}
  results: {type: uint, count: 1024 * $cores, output: true}
command_buffers:
  - encoders:
      - compute: probe
        dispatches:
          - function: strided_$access
            threadgroups: [$cores]
            threadgroup: [1024]
            bind: {words: words, results: results, stride: $stride, trips: $trips}
