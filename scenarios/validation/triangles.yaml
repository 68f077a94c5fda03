params:
  triangles: 262144
  varyings: 4  # or 0, 8, 16
  wide: 0  # 1 draws to four 128-bit targets
shaders: [triangles.metal]
compile: {defines: {VARYINGS: $varyings}}
textures:
  color: {format: rgba8Unorm, size: [2048, 2048], output: true}
  wide0: &wide {format: rgba32Float, size: [2048, 2048], output: true}
  wide1: *wide
  wide2: *wide
  wide3: *wide
command_buffers:
  - encoders:
      - render: one target
        repeat: 1 - $wide
        color: color
        draws:
          - &draw {vertex: place, fragment: one_target, vertices: 3 * $triangles, bind: {zero: 0}}
      - render: four targets
        repeat: $wide
        color: [wide0, wide1, wide2, wide3]
        draws:
          - {<<: *draw, fragment: four_targets}
