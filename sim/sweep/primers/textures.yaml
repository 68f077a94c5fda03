# The least work that calls every kernel for textures, blits and stand-ins.
shaders: [primers.metal]
textures:
  from: {format: rgba8Unorm, size: [4, 4], mipmaps: true, fill: random}
  to: {format: rgba8Unorm, size: [4, 4], output: true}
command_buffers:
  - encoders:
      - blit: filter
        commands: [generate_mipmaps: from]
      - compute: copy
        dispatches:
          - {function: copy_texel, threads: [4, 4], threadgroup: [4, 4], bind: {from: from, to: to}}
