# Each encoder writes a part of one buffer, and the last reads them all.
params: {encoders: 1}
shaders: [work.metal]
buffers:
  values: {type: float, count: 32 * $encoders, fill: random, output: true}
command_buffers:
  - encoders:
      - compute: part $index
        repeat: $encoders
        as: index
        dispatches:
          - function: scale
            threads: [32]
            threadgroup: [32]
            bind: {values: {buffer: values, offset: 128 * $index}, factor: 0.5}
      - compute: whole
        dispatches:
          - {function: scale, threads: [32 * $encoders], threadgroup: [32], bind: {values: values, factor: 2}}
