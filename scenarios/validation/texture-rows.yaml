# A one-dimensional grid over a texture that the host filled, and that is therefore not compressed.
params:
  kernel: read_rows  # or filter_rows
  format: rgba8Unorm
  scalar: float
  side: 4096
  threads: 2**20
  stride: $threads  # the size of the measured grid
shaders: [textures.metal]
compile: {defines: {SCALAR: $scalar}}
buffers:
  results: {type: float, count: $threads, output: true}
textures:
  image: {format: $format, size: [$side, $side], storage: shared, fill: 0.5}
command_buffers:
  - encoders:
      - compute: sample
        dispatches:
          - function: $kernel
            threads: [$threads]
            threadgroup: [256]
            bind: {image: image, results: results, stride: $stride}
