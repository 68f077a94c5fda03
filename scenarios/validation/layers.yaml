# Full-screen layers with a costly fragment function.
params:
  layers: 4
  back_to_front: 1  # or 0
  fragment: plain  # or discarding
  blend: none  # or alpha
  width: 1920
  height: 1080
shaders: [fragments.metal]
textures:
  color: {format: rgba8Unorm, size: [$width, $height], output: true}
  depth: {format: depth32Float, size: [$width, $height]}
command_buffers:
  - encoders:
      - render: layers
        color: color
        depth: {texture: depth, store: dontCare}
        draws:
          - vertex: cover
            fragment: $fragment
            blend: $blend
            depth_compare: less
            depth_write: true
            repeat: $layers
            as: i
            vertices: 3
            bind:
              layer:
                index: $i + $back_to_front * ($layers - 1 - 2 * $i)
                depth: (1 + $i + $back_to_front * ($layers - 1 - 2 * $i)) / ($layers + 1)
                steps: 42
                zero: 0
