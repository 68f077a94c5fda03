# Random bilinear samples of a texture that a kernel wrote, and that is therefore not compressed.
params: {texture_width: 64, texture_height: 64, width: 1600, height: 896}
shaders: [fragments.metal]
textures:
  image: {format: rgba8Unorm, size: [$texture_width, $texture_height], usage: [shaderRead, shaderWrite], fill: random}
  color: {format: rgba8Unorm, size: [$width, $height]}
command_buffers:
  - encoders:
      - render: scatter
        color: {texture: color, load: dontCare, store: dontCare}
        draws:
          - vertex: cover
            fragment: scatter
            vertices: 3
            bind: {layer: [0.5, 0, 0, 0], image: image, size: [$width, $height]}
