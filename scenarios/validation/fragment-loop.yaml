params:
  fragment: color_only  # or gather, which adds up the varyings
  varyings: 0  # or 1, 4, 8, 16, 24
  steps: 256
  depth: 0  # 1 has the fragment function write depth too
  side: 2048
shaders: [fragment_loop.metal]
compile: {defines: {VARYINGS: $varyings, STEPS: $steps}}
textures:
  color: {format: rgba8Unorm, size: [$side, $side], output: true}
  depth: {format: depth32Float, size: [$side, $side]}
command_buffers:
  - encoders:
      - render: color
        repeat: 1 - $depth
        color: color
        draws:
          - &quad {vertex: corner, fragment: $fragment, primitive: triangleStrip, vertices: 4, bind: {seed: 0.1}}
      - render: color and depth
        repeat: $depth
        color: color
        depth: depth
        draws:
          - {<<: *quad, fragment: with_depth, depth_compare: less, depth_write: true}
