# A frame that samples a large cube map. Private storage lets the GPU compress it, and ASTC shrinks it more.
params:
  width: 1920
  height: 1080
  side: 1024
  storage: shared  # or private
  format: rgba16Float  # or astc_4x4_hdr
shaders: [cube_map.metal]

textures:
  environment: {type: cube, format: $format, size: $side, mipmaps: true, storage: $storage, fill: sky}
  color: {format: rgba8Unorm_srgb, size: [$width, $height], output: true}
  depth: {format: depth32Float, size: [$width, $height], storage: memoryless}

scenes:
  ornaments:
    - {name: silver, shape: sphere, size: 2.6, segments: 96, material: {base_color: 0.8}}
    - {name: gold, shape: torus, size: 2, segments: 96, rotate: [65, 35, 0], translate: [-2.7, 0, 0],
       material: {base_color: [1, 0.62, 0.2]}}
    - {name: copper, shape: sphere, size: 0.8, translate: [2.6, 0, 0], grid: [2, 2, 2], spacing: 0.85,
       material: {base_color: [0.9, 0.4, 0.28]}}
cameras:
  eye: {position: [0, -0.6, 5], target: [0, 0.1, 0], fov: 60, aspect: $width / $height}

pipelines:
  mirror:
    vertex: place
    fragment: mirror
    mesh_attributes: {position: mesh.position, normal: mesh.normal, texcoord: mesh.texcoord}
    cull: back
    depth_compare: less
    depth_write: true
  sky: {vertex: far_plane, fragment: sky, depth_compare: lessEqual}

command_buffers:
  - label: frame
    encoders:
      - render: main
        color: {texture: color, load: dontCare}
        depth: depth
        draws:
          - pipeline: mirror
            scene: ornaments
            bind:
              instances:
                type: Instance
                elements: {model: instance.model, normal_matrix: instance.normal_matrix}
              view_projection: eye.view_projection
              eye: eye.position
              tint: material.base_color.rgb
              environment: environment
          - pipeline: sky
            vertices: 3
            bind:
              unprojection: inverse(eye.projection * float4x4(float3x3(eye.view)))
              environment: environment
