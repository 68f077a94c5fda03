// One step of all-pairs gravity over 64-byte bodies, with no tiling.
#include <metal_stdlib>
using namespace metal;

struct Body {
    float3 position, next_position, velocity;
    packed_float3 acceleration;
    float mass;
};

struct Step {
    uint count;
    float gravity, seconds;
};

kernel void attract(device Body* bodies, device const Step& step, uint index [[thread_position_in_grid]]) {
    if (index >= step.count) return;
    device Body& self = bodies[index];
    float3 pull = 0;
    for (uint other = 0; other < step.count; other++) {
        const float3 apart = bodies[other].position - self.position;
        const float nearness = rsqrt(length_squared(apart) + 1e-5f);
        const float3 part = apart * (bodies[other].mass * nearness * nearness * nearness);
        if (other != index) pull += part;
    }
    self.acceleration = pull;
    self.velocity += pull * (self.mass * step.gravity * step.seconds);
    self.next_position = self.position + self.velocity * step.seconds;
}
