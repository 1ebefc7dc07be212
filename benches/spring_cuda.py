"""Time Pliant's GPU lattice beside a plain CUDA kernel of the same model, with one thread a point.

    python3 benches/spring_cuda.py [--pliant target/release/pliant] [--points 10000 1000000]

Both step the slab of `pliant bench`: n x 4 x n points that strike a ball at 1 m/s. Pliant's time includes each frame's
measurements and its wait for them. The CUDA kernel is replayed from a graph, is timed on the device alone, and gets
its best block size. Needs an NVIDIA GPU with a Vulkan driver, NumPy and CuPy.
"""

import argparse
import json
import statistics
import subprocess
import sys

import cupy  # type: ignore[import-not-found, unused-ignore]
import numpy as np
from numpy.typing import NDArray

SPACING = 0.02
DT = 2e-4
FRAME_STEPS = 100
FRAMES = 20

# The state is six arrays: position, then velocity. Points run with x slowest and z fastest.
KERNEL = r"""
constexpr int COUNT = N * 4 * N;
constexpr float KS = 500.f, KD = 0.1f, MASS = 0.01f, CONTACT_KS = 5000.f, CONTACT_KD = 2.f, MU = 0.3f;

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float s, float3 a) { return {s * a.x, s * a.y, s * a.z}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 load(const float* s, int i) { return {s[i], s[i + COUNT], s[i + 2 * COUNT]}; }
__device__ void store(float* s, int i, float3 a) { s[i] = a.x; s[i + COUNT] = a.y; s[i + 2 * COUNT] = a.z; }

__device__ float3 contact(float depth, float3 n, float3 v, float3 next) {
    float pressing = DT / MASS * fmaxf(0.f, CONTACT_KS * depth - CONTACT_KD * dot(v, n));
    float3 sliding = next - dot(next, n) * n;
    return pressing * n - fminf(1.f, MU * pressing * rsqrtf(dot(sliding, sliding) + 1e-30f)) * sliding;
}

extern "C" __global__ void step(const float* __restrict__ now, float* __restrict__ after) {
    int p = blockIdx.x * blockDim.x + threadIdx.x;
    if (p >= COUNT) return;
    int i = p / (4 * N), j = p / N % 4, k = p % N;
    float3 x = load(now, p), v = load(now, p + 3 * COUNT), force = {0.f, -9.81f * MASS, 0.f};
    #pragma unroll
    for (int neighbour = 0; neighbour < 27; neighbour++) {
        int a = neighbour / 9 - 1, b = neighbour / 3 % 3 - 1, c = neighbour % 3 - 1;
        if (neighbour == 13 || i + a < 0 || i + a >= N || j + b < 0 || j + b >= 4 || k + c < 0 || k + c >= N) continue;
        int q = p + (a * 4 + b) * N + c;
        float3 d = load(now, q) - x;
        float inverse = rsqrtf(dot(d, d)), rest = SPACING * sqrtf(a * a + b * b + c * c);
        float rate = dot(load(now, q + 3 * COUNT) - v, d) * inverse;
        force = force + (KS + inverse * (KD * rate - KS * rest)) * d;
    }
    float3 next = v + DT / MASS * force, d = x - float3{0.013f, RADIUS, 0.007f};
    if (x.y < 0.f) next = next + contact(-x.y, {0.f, 1.f, 0.f}, v, next);
    if (dot(d, d) < RADIUS * RADIUS) {
        float inverse = rsqrtf(dot(d, d));
        next = next + contact(RADIUS - dot(d, d) * inverse, inverse * d, v, next);
    }
    store(after, p, x + DT * next);
    store(after, p + 3 * COUNT, next);
}
"""


def slab(across: int, radius: float) -> NDArray[np.float32]:
    """Return the slab's first state."""
    half_width = (across - 1) * SPACING / 2
    corner = np.array([[-half_width], [2 * radius - 1e-4], [-half_width]])
    positions = np.indices((across, 4, across)).reshape(3, -1) * SPACING + corner
    velocities = np.zeros_like(positions)
    velocities[1] = -1
    return np.concatenate([positions, velocities]).astype(np.float32)


def time_cuda(points: int, block: int) -> float:
    """Return the plain kernel's median time for a step, in microseconds."""
    across = round((points / 4) ** 0.5)
    radius = 0.3 * (across - 1) * SPACING
    constants = f"constexpr int N = {across}; constexpr float SPACING = {SPACING}, DT = {DT}, RADIUS = {radius};"
    kernel = cupy.RawKernel(constants + KERNEL, "step", options=("--use_fast_math", "--std=c++17"))
    kernel.compile()
    states = [cupy.asarray(slab(across, radius)) for _ in range(2)]
    cupy.cuda.Device().synchronize()
    times: list[float] = []
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        for step in range(FRAME_STEPS):
            kernel((-(-points // block),), (block,), (states[step % 2], states[1 - step % 2]))
        frame = stream.end_capture()
        for _ in range(FRAMES):
            start, end = cupy.cuda.Event(), cupy.cuda.Event()
            start.record()
            frame.launch()
            end.record()
            end.synchronize()
            times.append(1e3 * cupy.cuda.get_elapsed_time(start, end) / FRAME_STEPS)
    last = cupy.asnumpy(states[0])
    if not np.isfinite(last).all() or last[1].mean() >= slab(across, radius)[1].mean():
        sys.exit("The CUDA kernel's slab did not fall as it should.")
    return statistics.median(times)


def time_pliant(binary: str, points: int) -> tuple[int, float]:
    """Return the points that Pliant's slab has, and its time for a step on the GPU, in microseconds."""
    command = [binary, "bench", "--points", str(points), "--json"]
    row = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)[0]
    if row["gpu_ns"] is None:
        sys.exit("Pliant found no GPU. It needs the Vulkan driver and loader.")
    return row["points"], row["gpu_ns"] * row["points"] / 1e3


def main() -> None:
    """Print a row for each size."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pliant", default="target/release/pliant", help="the binary to time")
    parser.add_argument("--points", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), "- microseconds a step")
    print(f"{'points':>10} {'Pliant':>8} {'CUDA':>8} {'lead':>6}")
    for wanted in arguments.points:
        points, ours = time_pliant(arguments.pliant, wanted)
        plain = min(time_cuda(points, block) for block in (128, 256, 512))
        print(f"{points:>10} {ours:>8.1f} {plain:>8.1f} {plain / ours:>5.2f}x", flush=True)


if __name__ == "__main__":
    main()
