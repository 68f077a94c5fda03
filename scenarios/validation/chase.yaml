# One thread follows a chain of loads through every 128-byte line of an array.
params: {mib: 8}  # a power of two
shaders: [probes.metal]
buffers:
  words: {type: uint, count: $mib * 2**18, fill: index}
  last: {type: uint, count: 1, output: true}
command_buffers:
  - encoders:
      - compute: chase
        dispatches:
          - {function: chase, threads: [1], threadgroup: [1], bind: {words: words, last: last, count: $mib * 2**18}}
