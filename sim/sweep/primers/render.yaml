# The least work that calls every kernel for render passes.
shaders: [primers.metal]
textures:
  color: {format: rgba8Unorm, size: [4, 4], output: true}
command_buffers:
  - encoders:
      - render: triangle
        color: color
        draws:
          - {vertex: corner, fragment: white, vertices: 3}
