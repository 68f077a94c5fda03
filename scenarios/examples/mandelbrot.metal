#include <metal_stdlib>
using namespace metal;

struct View {
    float2 corner;  // the point of the complex plane at pixel (0, 0)
    float step;     // the distance between pixels
    uint max_iterations;
};

// How many iterations each point takes to escape. A SIMD group runs until its slowest lane is done.
kernel void mandelbrot(device uint* iterations [[buffer(0)]],
                       constant View& view [[buffer(1)]],
                       uint2 pixel [[thread_position_in_grid]],
                       uint2 size [[threads_per_grid]])
{
    const float2 c = view.corner + view.step * float2(pixel);
    float2 z = 0.0f;
    uint count = 0;
    while (count < view.max_iterations && dot(z, z) <= 4.0f) {
        z = float2(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
        ++count;
    }
    iterations[pixel.y * size.x + pixel.x] = count;
}
