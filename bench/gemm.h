// A bf16 matrix product on random data, for the GEMM benchmark and test. Zeros would draw less
// power, and so run at a higher clock.
#ifndef GPUSHIM_BENCH_GEMM_H
#define GPUSHIM_BENCH_GEMM_H

#include "check.h"

#include <cublas_v2.h>
#include <cuda_bf16.h>

#include <random>
#include <vector>

#define CHECK_CUBLAS(call) check_cublas((call), #call)

inline void check_cublas(cublasStatus_t status, const char *call) {
    if (status != CUBLAS_STATUS_SUCCESS)
        stop(status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH, call,
             cublasGetStatusString(status));
}

/** product[column * rows + row] is the dot product of left's row and right's column. */
struct Gemm {
    using Matrix = std::vector<__nv_bfloat16>;

    int rows, columns, depth;
    Matrix left, right;
    void *device_left = nullptr, *device_right = nullptr, *device_product = nullptr;
    cublasHandle_t handle = nullptr;

    Gemm(int rows, int columns, int depth)
        : rows(rows), columns(columns), depth(depth), left(size_t(rows) * depth),
          right(size_t(columns) * depth) {
        device_left = fill_and_upload(left, 1);
        device_right = fill_and_upload(right, 2);
        CHECK_CUDA(cudaMalloc(&device_product, product_bytes()));
        CHECK_CUDA(cudaDeviceSynchronize());
        CHECK_CUBLAS(cublasCreate(&handle));
    }
    ~Gemm() {
        cublasDestroy(handle);
        for (void *memory : {device_left, device_right, device_product})
            cudaFree(memory);
    }
    Gemm(const Gemm &) = delete;
    Gemm &operator=(const Gemm &) = delete;

    size_t product_bytes() const {
        return size_t(rows) * columns * sizeof(__nv_bfloat16);
    }

    /** cuBLAS must know the SM count, or kernels that wait on their own blocks may hang. */
    void aim(cudaStream_t stream, int sm_count) const {
        CHECK_CUBLAS(cublasSetStream(handle, stream));
        CHECK_CUBLAS(cublasSetSmCountTarget(handle, sm_count));
    }

    void launch() const {
        const float one = 1, zero = 0;
        CHECK_CUBLAS(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, rows, columns, depth, &one,
                                  device_left, CUDA_R_16BF, depth, device_right, CUDA_R_16BF, depth,
                                  &zero, device_product, CUDA_R_16BF, rows, CUBLAS_COMPUTE_32F,
                                  CUBLAS_GEMM_DEFAULT));
    }

    static void *fill_and_upload(Matrix &matrix, unsigned seed) {
        std::minstd_rand random(seed);
        std::uniform_real_distribution<float> between(-1, 1);
        for (__nv_bfloat16 &element : matrix)
            element = __float2bfloat16(between(random));
        void *memory = nullptr;
        const size_t bytes = matrix.size() * sizeof matrix[0];
        CHECK_CUDA(cudaMalloc(&memory, bytes));
        CHECK_CUDA(cudaMemcpy(memory, matrix.data(), bytes, cudaMemcpyHostToDevice));
        return memory;
    }
};

/** One partition from the planner. The caller destroys it. */
inline gpushim_partition *plan_sms(gpushim_device *device, int sms, gpushim_placement placement) {
    int sms_per_tpc = 0;
    CHECK(gpushim_device_tpcs(device, nullptr, &sms_per_tpc));
    const int tpcs = sms / sms_per_tpc;
    gpushim_plan plan = {};
    plan.size = sizeof plan;
    plan.count = 1;
    plan.tpc_counts = &tpcs;
    plan.placement = placement;
    gpushim_partition *partition = nullptr;
    CHECK(gpushim_partition_split(device, &plan, &partition));
    return partition;
}

#endif
