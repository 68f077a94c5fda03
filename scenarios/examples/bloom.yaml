# A scene in high dynamic range, and many small passes that blur its bright parts through a texture's levels.
params:
  width: 1920
  height: 1080
  levels: min(6, 1 + $width // 16)
shaders: [bloom.metal]

textures:
  tiles:
    format: rgba8Unorm_srgb
    size: [512, 512]
    mipmaps: true
    fill: {pattern: checker, cells: 4, colors: [[0.22, 0.22, 0.26], [0.1, 0.1, 0.13]]}
  radiance: {format: rgba16Float, size: [$width, $height]}
  depth: {format: depth32Float, size: [$width, $height], storage: memoryless}
  glow: {format: rgba16Float, size: ["ceil_div($width, 2)", "ceil_div($height, 2)"], mipmaps: $levels}
  color: {format: rgba8Unorm_srgb, size: [$width, $height], output: true}

scenes:
  stage:
    - {name: floor, shape: plane, size: 128, segments: 8, uv_scale: 32, material: {base_color_texture: tiles}}
    - {name: core, shape: sphere, size: 0.8, translate: [0, 2, 0], material: {emissive: [14, 7, 2.5]}}
    - {name: inner ring, shape: torus, size: [2, 0.1, 2], segments: 64, rotate: [50, 0, 30], translate: [0, 2, 0],
       material: {emissive: [0.15, 2, 5]}}
    - {name: outer ring, shape: torus, size: [3.6, 0.1, 3.6], segments: 64, rotate: [20, 0, -22], translate: [0, 2, 0],
       material: {base_color: 0.3, emissive: [3, 0.1, 1]}}
    - {name: posts, shape: cylinder, size: [0.4, 1.2, 0.4], segments: 24, translate: [0, 0.6, -3], grid: [2, 1, 5],
       spacing: [7, 1, 2.5], material: {base_color: 0.6}}
    - {name: lamps, shape: sphere, size: 0.3, segments: 24, translate: [0, 1.35, -3], grid: [2, 1, 5],
       spacing: [7, 1, 2.5], material: {emissive: [1, 9, 5]}}
cameras:
  eye: {position: [0.9, 2.8, 8.5], target: [0, 1.5, 0], aspect: $width / $height, far: 200}

pipelines:
  lit:
    vertex: place
    fragment: shade
    mesh_attributes: {position: mesh.position, normal: mesh.normal, texcoord: mesh.texcoord}
    cull: back
    depth_compare: less
    depth_write: true
  bright: {vertex: full_screen, fragment: keep_bright}
  shrink: {vertex: full_screen, fragment: blur}
  grow: {vertex: full_screen, fragment: blur, blend: additive}
  combine: {vertex: full_screen, fragment: combine}

command_buffers:
  - label: frame
    encoders:
      - render: scene
        color: {texture: radiance, clear: [0.001, 0.001, 0.002]}
        depth: depth
        draws:
          - pipeline: lit
            scene: stage
            bind:
              instances:
                type: Instance
                elements: {model: instance.model, normal_matrix: instance.normal_matrix}
              view_projection: eye.view_projection
              eye: eye.position
              material: {color: material.base_color.rgb, emissive: material.emissive}
              pattern: material.base_color_texture
      - render: bright
        color: {texture: glow, load: dontCare}
        draws: {pipeline: bright, vertices: 3, bind: {source: radiance}}
      - render: shrink $step
        repeat: $levels - 1
        as: step
        color: {texture: glow, level: $step + 1, load: dontCare}
        draws: {pipeline: shrink, vertices: 3, bind: {source: {texture: glow, level: $step, levels: 1}}}
      - render: grow $step
        repeat: $levels - 1
        as: step
        color: {texture: glow, level: $levels - 2 - $step, load: load}
        draws: {pipeline: grow, vertices: 3, bind: {source: {texture: glow, level: $levels - 1 - $step, levels: 1}}}
      - render: combine
        color: {texture: color, load: dontCare}
        draws:
          - pipeline: combine
            vertices: 3
            bind: {strength: 0.8 / $levels, scene: radiance, glow: {texture: glow, levels: 1}}
