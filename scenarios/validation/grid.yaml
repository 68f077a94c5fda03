# One indexed draw of a grid of cells that covers the target.
params: {cells: 1680, cull: none, side: 2048}
shaders: [meshes.metal]
scenes:
  sheet: [{shape: quad, size: 2, segments: $cells}]
textures:
  color: {format: r8Unorm, size: [$side, $side], storage: shared, output: true}
command_buffers:
  - encoders:
      - render: grid
        color: color
        draws:
          - scene: sheet
            vertex: flat
            fragment: white
            mesh_attributes: {0: {value: mesh.position, format: float2}}
            cull: $cull
            front_facing: clockwise
