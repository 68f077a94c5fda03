# Forward shading under the sun: a depth-only pass makes a shadow map, and the main pass compares with it.
params: {width: 1920, height: 1080, shadow_size: 2048}
shaders: [forward_shadow.metal]

textures:
  paving:
    format: rgba8Unorm_srgb
    size: [512, 512]
    mipmaps: true
    fill: {pattern: checker, cells: 4, colors: [[0.52, 0.48, 0.42], [0.36, 0.34, 0.31]]}
  stone:
    format: rgba8Unorm_srgb
    size: [512, 512]
    mipmaps: true
    fill: {pattern: noise, cells: 16, colors: [[0.6, 0.56, 0.5], [0.95, 0.92, 0.86]]}
  shadow_map: {format: depth32Float, size: [$shadow_size, $shadow_size]}
  color: {format: rgba8Unorm_srgb, size: [$width, $height], output: true}
  depth: {format: depth32Float, size: [$width, $height], storage: memoryless}

scenes:
  ground: {shape: plane, size: 128, segments: 8, uv_scale: 32, material: {base_color_texture: paving, shininess: 4}}
  court:
    - {name: columns, shape: cylinder, size: [0.6, 3.2, 0.6], translate: [0, 1.6, -3], grid: [5, 1, 1], spacing: 2.2,
       material: &stone {base_color_texture: stone, shininess: 8}}
    - {name: bases, shape: box, size: [0.9, 0.25, 0.9], translate: [0, 1.62, -3], grid: [5, 2, 1], spacing: [2.2, 3, 1],
       material: *stone}
    - {name: lintel, shape: box, size: [10.2, 0.5, 1], translate: [0, 3.5, -3], uv_scale: [6, 0.5], material: *stone}
    - {name: plinth, shape: box, size: [1.8, 0.4, 1.8], translate: [0, 0.2, 0.4], material: *stone}
    - {name: ring, shape: torus, size: 2.2, segments: 64, rotate: [90, 10, 0], translate: [0, 1.5, 0.4],
       material: {base_color: [0.9, 0.45, 0.06], shininess: 90}}
    - {name: ball, shape: sphere, size: 1.5, translate: [-2.9, 0.75, 1.4],
       material: {base_color: [0.7, 0.05, 0.04], shininess: 150}}
    - {name: cone, shape: cone, size: [1.3, 1.9, 1.3], translate: [3.2, 0.95, 0.2],
       material: {base_color: [0.04, 0.35, 0.4], shininess: 50}}
    - {name: marbles, shape: sphere, size: 0.45, segments: 24, translate: [0.3, 0.225, 2.9], grid: [5, 1, 1], spacing: 0.8,
       material: {base_color: [0.08, 0.16, 0.6], shininess: 150}}
cameras:
  eye: {position: [4.2, 2.9, 9.2], target: [0, 1.35, 0], aspect: $width / $height, far: 200}
  sun: {scene: court, direction: [1, -0.75, -0.5], projection: orthographic, aspect: 1}

pipelines:
  caster:
    vertex: cast_shadow
    mesh_attributes: {position: mesh.position}
    cull: back
    depth_compare: less
    depth_write: true
    depth_bias: [0, 2]
  lit:
    vertex: place
    fragment: shade
    mesh_attributes:
      position: mesh.position
      normal: {value: mesh.normal, format: half4, buffer: 1}
      texcoord: {value: mesh.texcoord, buffer: 1}
    cull: back
    depth_compare: less
    depth_write: true
  sky: {vertex: far_plane, fragment: sky, depth_compare: lessEqual}

command_buffers:
  - label: frame
    encoders:
      - render: shadows
        depth: {texture: shadow_map}
        draws:
          - pipeline: caster
            scene: court
            bind:
              to_sun_clip: {type: float4x4, elements: sun.view_projection * instance.model}
      - render: main
        color: {texture: color, load: dontCare}
        depth: {texture: depth}
        draws:
          - &lit
            pipeline: lit
            scene: court
            bind:
              instances:
                type: Instance
                elements: {model: instance.model, normal_matrix: instance.normal_matrix}
              frame:
                view_projection: eye.view_projection
                to_shadow_map: translation(0.5, 0.5, 0) * scaling(0.5, -0.5, 1) * sun.view_projection
                eye: eye.position
                to_sun: -sun.direction
              material: {color: material.base_color.rgb, shininess: material.shininess}
              pattern: material.base_color_texture
              shadow_map: shadow_map
          - {<<: *lit, scene: ground}
          - pipeline: sky
            vertices: 3
            bind:
              unprojection: inverse(eye.projection * float4x4(float3x3(eye.view)))
