// What test_check_matrix.py builds for many targets. As a program it prints one CUDA status for
// each of its units. -DSECOND_UNIT makes a further unit, which can have other targets.
#include <cstdio>
#include <cuda_runtime.h>

#ifdef SECOND_UNIT
#define KERNEL second_answer
#else
#define KERNEL answer
#endif

constexpr int expected = 42;

extern "C" __global__ void KERNEL(int *result) {
    *result = expected;
}

static int launch() {
    int *result = nullptr;
    if (cudaError_t status = cudaMalloc(&result, sizeof *result)) {
        return status;
    }
    KERNEL<<<1, 1>>>(result);
    int value = 0;
    cudaError_t status = cudaGetLastError();
    if (status == cudaSuccess) {
        status = cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost);
    }
    cudaFree(result);
    return status == cudaSuccess && value != expected ? -1 : status;
}

#ifdef SECOND_UNIT
int launch_second_unit() {
    return launch();
}
#else
__attribute__((weak)) int launch_second_unit();

int main() {
    std::printf("%d\n", launch());
    if (launch_second_unit) {
        std::printf("%d\n", launch_second_unit());
    }
    return 0;
}
#endif
