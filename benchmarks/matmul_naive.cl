// The twin of scenarios/examples/matmul_naive.metal.
kernel void matmul_naive(global const float* a, global const float* b, global float* c, const uint n)
{
    const uint row = get_global_id(1);
    const uint column = get_global_id(0);
    float sum = 0.0f;
    for (uint k = 0; k < n; ++k) {
        sum += a[row * n + k] * b[k * n + column];
    }
    c[row * n + column] = sum;
}
