// Confines one stream to every size of partition in turn, and checks which SMs its kernels reach.
#include "check.h"

#include <gpushim/device.h>

#include <algorithm>

// Large blocks that linger fill each SM, so the grid spills over to every SM that it may use.
// An SM number out of range is recorded in the extra last slot.
__global__ void mark_sms(unsigned *seen, unsigned sm_count) {
    if (threadIdx.x == 0)
        seen[min(gpushim_sm_id(), sm_count)] = 1;
    gpushim_spin_until([] { return false; }, 20'000);
}

// Whether a kernel on the stream runs on all the SMs from `begin` up to `end`, and on no other.
static bool runs_on(cudaStream_t stream, unsigned *seen, int sm_count, int begin, int end) {
    std::fill_n(seen, sm_count + 1, 0);
    mark_sms<<<8 * sm_count, 1024, 0, stream>>>(seen, sm_count);
    CHECK_CUDA(cudaGetLastError());
    CHECK_CUDA(cudaStreamSynchronize(stream));
    for (int sm = 0; sm <= sm_count; sm++) {
        if ((seen[sm] != 0) != (sm >= begin && sm < end)) {
            printf("asked for SMs %d-%d, but SM %d was %s\n", begin, end - 1, sm,
                   seen[sm] ? "used" : "not used");
            return false;
        }
    }
    return true;
}

int main() {
    gpushim_device *device = use_first_gpu();
    int tpc_count = 0;
    int sms_per_tpc = 0;
    CHECK(gpushim_device_tpcs(device, &tpc_count, &sms_per_tpc));
    const int sm_count = tpc_count * sms_per_tpc;
    cudaStream_t stream = make_stream();
    unsigned *seen = nullptr;
    CHECK_CUDA(cudaHostAlloc(&seen, (sm_count + 1) * sizeof *seen, cudaHostAllocMapped));

    const auto confine = [&](int first, int size) {
        gpushim_partition *partition = make_partition(device, first, first + size - 1);
        CHECK(gpushim_stream_set_partition(stream, partition, GPUSHIM_NO_CLUSTERS));
        gpushim_partition_destroy(partition); // The stream stays confined.
        return runs_on(stream, seen, sm_count, first * sms_per_tpc, (first + size) * sms_per_tpc);
    };

    // Sizes shrink so that lifting the last one, a single TPC, makes a visible difference.
    int exact = 0;
    for (int size = tpc_count; size >= 1; size--)
        exact += confine(0, size) && confine(tpc_count - size, size);
    printf("%d of %d sizes were exact, on the lowest TPCs and on the highest\n", exact, tpc_count);

    CHECK(gpushim_stream_clear_partition(stream));
    const bool lifted = runs_on(stream, seen, sm_count, 0, sm_count);

    CHECK_CUDA(cudaFreeHost(seen));
    CHECK_CUDA(cudaStreamDestroy(stream));
    return conclude(exact == tpc_count && lifted,
                    "every size ran on exactly its SMs, and the lifted stream on all of them");
}
