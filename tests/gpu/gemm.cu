// cuBLAS gives right results in a partition. The log stage masks nothing, and shows what the guard
// would do in the real one.
#include "gemm.h"
#include "rig.h"

#include <cinttypes>
#include <cmath>

static Gemm::Matrix multiply(const Gemm &gemm, cudaStream_t stream, int sms) {
    Gemm::Matrix product(size_t(gemm.rows) * gemm.columns);
    // All bits set is a NaN, so an element that was never written cannot pass.
    CHECK_CUDA(cudaMemsetAsync(gemm.device_product, 0xff, gemm.product_bytes(), stream));
    gemm.aim(stream, sms);
    gemm.launch();
    CHECK_CUDA(cudaStreamSynchronize(stream));
    CHECK_CUDA(cudaMemcpy(product.data(), gemm.device_product, gemm.product_bytes(),
                          cudaMemcpyDeviceToHost));
    return product;
}

// bf16 keeps 8 bits, and another SM count may sum in another order. A typical element is
// sqrt(depth) / 3.
static bool agrees(const Gemm &gemm, float value, float reference) {
    return std::fabs(value - reference) <=
           (std::fabs(reference) + std::sqrt(static_cast<float>(gemm.depth)) / 3) / 64;
}

static void expect_right(const Gemm &gemm, const Gemm::Matrix &product,
                         const Gemm::Matrix &unconfined) {
    size_t wrong = 0;
    for (size_t index = 0; index < product.size(); index++)
        wrong += !agrees(gemm, product[index], unconfined[index]);
    expect(wrong == 0, "it matches the unconfined product; " + std::to_string(wrong) + " differ");

    Random random(gemm.rows);
    for (int spot = 0; spot < 64; spot++) {
        const size_t row = random() % gemm.rows, column = random() % gemm.columns;
        double sum = 0;
        for (int index = 0; index < gemm.depth; index++)
            sum += double(float(gemm.left[row * gemm.depth + index])) *
                   float(gemm.right[column * gemm.depth + index]);
        expect(agrees(gemm, product[column * gemm.rows + row], static_cast<float>(sum)),
               "it matches the CPU in row " + std::to_string(row) + ", column " +
                   std::to_string(column));
    }
}

static void check_shape(const Rig &rig, const Gemm &gemm, bool masked) {
    cudaStream_t stream = make_stream();
    const Gemm::Matrix unconfined = multiply(gemm, stream, 0);
    printf("%d x %d x %d; SMs:clusters/cooperative/unconfined counted, packed then spread\n",
           gemm.rows, gemm.columns, gemm.depth);
    for (const int sms : {128, 96, 64, 40, 24, 16, 8}) {
        if (sms > rig.topology.sm_count)
            continue;
        for (const gpushim_placement placement : {GPUSHIM_PACKED, GPUSHIM_SPREAD}) {
            gpushim_partition *partition = plan_sms(rig.device, sms, placement);
            REQUIRE(gpushim_stream_set_partition(stream, partition, 0));
            expect_exact("a plain launch", rig.run(stream), masked ? sms_of(partition) : rig.all);
            const gpushim_guard_report before = rig.counts();
            const Gemm::Matrix product =
                multiply(gemm, stream, gpushim_partition_sm_count(partition));
            const gpushim_guard_report after = rig.counts();
            printf(" %d:%" PRIu64 "/%" PRIu64 "/%" PRIu64, sms,
                   after.clusters_widened - before.clusters_widened,
                   after.cooperative_widened - before.cooperative_widened,
                   after.unconfined - before.unconfined);
            (void)fflush(stdout);
            expect_right(gemm, product, unconfined);
            gpushim_partition_destroy(partition);
        }
    }
    printf("\n");
    gemm.aim(nullptr, 0);
    destroy_stream(stream);
}

static int check_products(gpushim_guard_mode mode) {
    const Rig rig;
    rig.hook(mode);
    const bool masked = mode == GPUSHIM_GUARD_ON;
    check_shape(rig, Gemm(2048, 2048, 2048), masked);
    check_shape(rig, Gemm(4096, 4096, 4096), masked);
    check_shape(rig, Gemm(4096, 64, 4096), masked);
    return conclude(true, "every product matches an unconfined one, and the CPU");
}

int main(int argc, char **argv) {
    return run_stages(argc, argv,
                      {{"log", [] { return check_products(GPUSHIM_GUARD_LOG_ONLY); }},
                       {"real", [] { return check_products(GPUSHIM_GUARD_ON); }}});
}
