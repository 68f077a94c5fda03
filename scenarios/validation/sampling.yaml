params:
  kernel: coherent  # or scattered
  format: rgba8Unorm
  side: 8192
  filter: nearest
  offset: 0.5  # within a texel
  samples: 74
  grid: 1024
shaders: [textures.metal]
buffers:
  results: {type: float, count: $grid * $grid, output: true}
textures:
  image: {format: $format, size: [$side, $side], fill: random}
samplers:
  how: {filter: $filter}
command_buffers:
  - encoders:
      - compute: sample
        dispatches:
          - function: $kernel
            threads: [$grid, $grid]
            threadgroup: [16, 16]
            bind: {image: image, how: how, results: results, samples: $samples, side: $side, offset: $offset}
