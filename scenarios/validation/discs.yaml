# 65,536 small discs, each a quad or a fan of 12 triangles.
params: {mesh: quad, side_bits: 8, width: 6400, height: 3584}
shaders: [meshes.metal]
buffers:
  quad: {type: float2, values: [[-1, -1], [-1, 1], [1, -1], [1, 1]]}
  quad indices: {type: uint, values: [0, 1, 2, 2, 1, 3]}
  fan:
    type: float2
    values: [[0, 0], [0, 1], [0.5, 0.866], [0.866, 0.5], [1, 0], [0.866, -0.5], [0.5, -0.866],
             [0, -1], [-0.5, -0.866], [-0.866, -0.5], [-1, 0], [-0.866, 0.5], [-0.5, 0.866]]
  fan indices:
    type: uint
    values: [0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5, 0, 5, 6, 0, 6, 7,
             0, 7, 8, 0, 8, 9, 0, 9, 10, 0, 10, 11, 0, 11, 12, 0, 12, 1]
textures:
  color: {format: rgba8Unorm, size: [$width, $height], output: true}
command_buffers:
  - encoders:
      - render: discs
        color: {texture: color, clear: [0.2, 0.3, 0.7, 1]}
        draws:
          - vertex: disc
            fragment: fade
            cull: back
            indices: $mesh indices
            instances: 4**$side_bits
            bind: {outline: $mesh, side_bits: $side_bits}
