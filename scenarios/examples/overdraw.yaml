# Full-screen layers. Opaque ones are shaded once a pixel in either order; blended ones are all shaded.
params:
  width: 1920
  height: 1080
  layers: 8
  order: back_to_front  # or front_to_back
  blend: none  # or alpha
shaders: [overdraw.metal]

textures:
  noise: {format: r16Float, size: [1024, 256], fill: {pattern: noise, cells: 8}}
  color: {format: rgba8Unorm_srgb, size: [$width, $height], output: true}
  depth: {format: depth32Float, size: [$width, $height], storage: memoryless}

pipelines:
  blend none: {vertex: $order, fragment: hills, depth_compare: less, depth_write: true}
  blend alpha: {vertex: $order, fragment: hills, depth_compare: less, blend: alpha, write_mask: rgb}

command_buffers:
  - label: frame
    encoders:
      - render: layers
        color: {texture: color, clear: [0.5, 0.4, 0.4]}
        depth: depth
        draws:
          - pipeline: blend $blend
            label: layer $index
            repeat: $layers
            as: index
            vertices: 3
            bind: {turn: {index: $index, count: $layers}, noise: noise}
