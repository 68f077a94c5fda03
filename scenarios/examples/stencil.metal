#include <metal_stdlib>
using namespace metal;

// One step of heat diffusion: each cell becomes the mean of itself and its four neighbours.
// A cell on the edge stands in for the neighbour that it lacks.
kernel void diffuse(device const float* before [[buffer(0)]],
                    device float* after [[buffer(1)]],
                    uint2 cell [[thread_position_in_grid]],
                    uint2 size [[threads_per_grid]])
{
    const uint centre = cell.y * size.x + cell.x;
    const uint left = cell.x > 0 ? centre - 1 : centre;
    const uint right = cell.x + 1 < size.x ? centre + 1 : centre;
    const uint up = cell.y > 0 ? centre - size.x : centre;
    const uint down = cell.y + 1 < size.y ? centre + size.x : centre;
    after[centre] = 0.2f * (before[centre] + before[left] + before[right] + before[up] + before[down]);
}
