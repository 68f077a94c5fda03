# One colour attachment, filled with noise.
params:
  format: rgba8Unorm
  levels: 256  # of the noise
  store: store
  storage: private
  width: 3840
  height: 2160
shaders: [fragments.metal]
textures:
  color: {format: $format, size: [$width, $height], storage: $storage}
command_buffers:
  - encoders:
      - render: fill
        color: {texture: color, store: $store}
        draws:
          - vertex: cover
            fragment: noise
            vertices: 3
            bind: {layer: [0.5, 0, 0, 0], noise: [$levels - 1, 1 / $levels]}
