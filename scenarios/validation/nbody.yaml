params: {n: 8192}
shaders: [nbody.metal]
buffers:
  bodies: {type: Body, count: $n, fill: {position: random, mass: random}, output: true}
  step: {type: Step, values: [{count: $n, gravity: 9.8, seconds: 0.1}]}
command_buffers:
  - encoders:
      - compute: step
        dispatches:
          - function: attract
            threadgroups: ["ceil_div($n, 1024)"]
            threadgroup: [1024]
            bind: {bodies: bodies, step: step}
