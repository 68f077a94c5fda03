# A depth attachment alone, which the fragment function fills with noise.
params: {width: 3840, height: 2160}
shaders: [fragments.metal]
textures:
  depth: {format: depth32Float, size: [$width, $height], output: true}
command_buffers:
  - encoders:
      - render: fill
        depth: depth
        draws:
          - {vertex: cover, fragment: noise_in_depth, depth_write: true, vertices: 3, bind: {layer: [0.5, 0, 0, 0]}}
