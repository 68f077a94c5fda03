# One colour attachment that already holds noise, and is loaded.
params:
  format: rgba8Unorm
  levels: 256  # of the noise
  store: store
  width: 3840
  height: 2160
shaders: [fragments.metal]
textures:
  color: {format: $format, size: [$width, $height], fill: random}
command_buffers:
  - encoders:
      - render: fill
        color: {texture: color, load: load, store: $store}
        draws:
          - vertex: cover
            fragment: noise_with_holes
            vertices: 3
            bind: {layer: [0.5, 0, 0, 0], noise: [$levels - 1, 1 / $levels]}
