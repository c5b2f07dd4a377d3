// Copies a tile out of a small strided tensor with TMA, then points the descriptor at another
// tensor and copies again. Small and strided is the shape that the over-fetch workaround covers.
#include "check.h"

#if CUDART_VERSION >= 12000
#include <gpushim/device.h>

#include <vector>

constexpr int width = 96, height = 16, row_stride = 256;
constexpr int tile_left = 16, tile_top = 4, tile_width = 64, tile_height = 8;
constexpr int tile_bytes = tile_width * tile_height;

struct Result {
    unsigned char tile[tile_bytes];
    bool arrived;
};

// Launch one thread.
__global__ void load_tile(const __grid_constant__ CUtensorMap map, Result *result) {
#if __CUDA_ARCH__ >= 900
    __shared__ __align__(128) unsigned char tile[tile_bytes];
    __shared__ __align__(8) unsigned long long barrier;
    const auto tile_address = static_cast<unsigned>(__cvta_generic_to_shared(tile));
    const auto barrier_address = static_cast<unsigned>(__cvta_generic_to_shared(&barrier));

    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" : : "r"(barrier_address) : "memory");
    // The TMA unit must see the initialised barrier.
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(barrier_address), "r"(tile_bytes)
                 : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];"
                 :
                 : "r"(tile_address), "l"(&map), "r"(tile_left), "r"(tile_top), "r"(barrier_address)
                 : "memory");

    const auto copy_is_complete = [=] {
        unsigned complete = 0;
        asm volatile("{ .reg .pred done;"
                     "  mbarrier.test_wait.parity.shared::cta.b64 done, [%1], 0;"
                     "  selp.u32 %0, 1, 0, done; }"
                     : "=r"(complete)
                     : "r"(barrier_address)
                     : "memory");
        return complete != 0;
    };
    if (!gpushim_spin_until(copy_is_complete, 200'000'000))
        return;
    for (int index = 0; index < tile_bytes; index++)
        result->tile[index] = tile[index];
    result->arrived = true;
#endif
}

static unsigned char byte_at(int seed, int row, int column) {
    return static_cast<unsigned char>(seed + 37 * row + column);
}

static void *make_tensor(int seed) {
    std::vector<unsigned char> bytes(height * row_stride);
    for (int row = 0; row < height; row++)
        for (int column = 0; column < width; column++)
            bytes[row * row_stride + column] = byte_at(seed, row, column);
    void *tensor = nullptr;
    CHECK_CUDA(cudaMalloc(&tensor, bytes.size()));
    CHECK_CUDA(cudaMemcpy(tensor, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
    return tensor;
}

static bool copies_right_bytes(const char *when, const CUtensorMap &map, int seed) {
    Result *result = nullptr;
    CHECK_CUDA(cudaHostAlloc(&result, sizeof *result, cudaHostAllocMapped));
    *result = {};
    load_tile<<<1, 1>>>(map, result);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaDeviceSynchronize());

    int right = 0;
    for (int row = 0; row < tile_height; row++)
        for (int column = 0; column < tile_width; column++)
            right += result->tile[row * tile_width + column] ==
                     byte_at(seed, tile_top + row, tile_left + column);
    const bool arrived = result->arrived;
    CHECK_CUDA(cudaFreeHost(result));
    printf("%s: the copy %s, with %d of %d bytes right\n", when, arrived ? "arrived" : "timed out",
           right, tile_bytes);
    return arrived && right == tile_bytes;
}

int main() {
    int has_tensor_maps = 0;
    CHECK(
        gpushim_device_attribute(use_first_gpu(), GPUSHIM_ATTRIBUTE_TENSOR_MAPS, &has_tensor_maps));
    if (!has_tensor_maps)
        stop(true, "tma_copy", "TMA needs a GPU of sm_90 or later");
    cudaFuncAttributes kernel = {};
    CHECK_CUDA(cudaFuncGetAttributes(&kernel, load_tile));
    if (kernel.ptxVersion < 90)
        stop(true, "tma_copy", "the kernel was built without TMA: compile it for sm_90 or later");

    const int first_seed = 1, second_seed = 102;
    void *first = make_tensor(first_seed);
    void *second = make_tensor(second_seed);

    const uint64_t dims[] = {width, height};
    const uint64_t strides[] = {row_stride};
    const uint32_t box[] = {tile_width, tile_height};
    const uint32_t element_strides[] = {1, 1};
    CUtensorMap map = {};
    if (gpushim_tensor_map_encode_tiled(
            &map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, first, dims, strides, box, element_strides,
            CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
            CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
        stop(false, "gpushim_tensor_map_encode_tiled", gpushim_last_error());
    const bool encoded = copies_right_bytes("as encoded", map, first_seed);

    if (gpushim_tensor_map_replace_address(&map, second) != CUDA_SUCCESS)
        stop(false, "gpushim_tensor_map_replace_address", gpushim_last_error());
    const bool replaced = copies_right_bytes("with a new address", map, second_seed);

    CHECK_CUDA(cudaFree(first));
    CHECK_CUDA(cudaFree(second));
    return conclude(encoded && replaced, "TMA delivered the right bytes through both descriptors");
}
#else
int main() {
    stop(true, "tma_copy", "tensor maps need CUDA 12.0 or later: rebuild with a newer toolkit");
}
#endif
