// Seeded random sets run on exactly their SMs, by every way of asking for one.
#include "rig.h"

constexpr int many = 1000;
constexpr int few = 100;

// `run_on(set)` confines a launch to the set, and returns where it ran.
template <typename Run>
static void check_sets(const Rig &rig, const std::string &way, int count, Run run_on) {
    static unsigned seed = 0;
    Random random(++seed);
    for (int round = 0; round < count; round++) {
        const Set set = rig.random_set(random);
        expect_exact(way + ", set " + std::to_string(round), run_on(set), set.sms);
    }
    passed(std::to_string(count) + " random sets are exact: " + way);
}

static void check_stream(const Rig &rig, const char *way, int count, cudaStream_t stream,
                         cudaStream_t bystander) {
    check_sets(rig, way, count, [&](const Set &set) {
        confine(stream, set);
        return rig.run(stream);
    });
    confine(stream, rig.range(0, 1));
    expect_exact(std::string("a stream beside: ") + way, rig.run(bystander), rig.all);
    REQUIRE(gpushim_stream_clear_partition(stream));
    expect_exact(std::string("lifted: ") + way, rig.run(stream), rig.all);
}

static void check_precedence(const Rig &rig, cudaStream_t stream, cudaStream_t plain) {
    Random random(many);
    void *memory = nullptr;
    const size_t bytes = 1 << 20;
    CHECK_CUDA(cudaMalloc(&memory, bytes));
    for (int round = 0; round < few; round++) {
        const Set of_process = rig.random_set(random);
        const Set of_stream = rig.random_set(random);
        const Set of_next = rig.random_set(random);
        REQUIRE(gpushim_process_set_partition(of_process.get()));
        confine(stream, of_stream);
        REQUIRE(gpushim_next_launch_set_partition(of_next.get()));
        CHECK_CUDA(cudaMemsetAsync(memory, round, bytes, stream));
        expect_exact("next beats stream, and outlasts a memset", rig.run(stream), of_next.sms);
        expect_exact("stream beats process", rig.run(stream), of_stream.sms);
        expect_exact("a plain stream follows the process", rig.run(plain), of_process.sms);
        REQUIRE(gpushim_next_launch_set_partition(of_next.get()));
        expect_exact("next beats process", rig.run(plain), of_next.sms);
        REQUIRE(gpushim_next_launch_set_partition(of_next.get()));
        REQUIRE(gpushim_next_launch_set_partition(nullptr));
        REQUIRE(gpushim_stream_clear_partition(stream));
        expect_exact("with next and stream lifted", rig.run(stream), of_process.sms);
    }
    REQUIRE(gpushim_process_clear_partition(rig.device));
    CHECK_CUDA(cudaFree(memory));
    passed("next beats stream beats process");
}

static void check_moved_graph(const Rig &rig, cudaStream_t stream) {
    const size_t bytes = 1 << 20;
    const unsigned char filler = 0x5a;
    unsigned char *memory = nullptr;
    CHECK_CUDA(cudaMalloc(&memory, bytes));
    const Marks of_child;
    cudaGraph_t child = capture(stream, [&] { rig.launch(stream, of_child); });
    cudaGraph_t parent = capture(stream, [&] {
        CHECK_CUDA(cudaMemsetAsync(memory, filler, bytes, stream));
        rig.launch(stream, rig.marks);
    });
    cudaGraphNode_t nodes[3] = {};
    size_t count = 2;
    CHECK_CUDA(cudaGraphGetNodes(parent, nodes, &count));
    CHECK_CUDA(cudaGraphAddChildGraphNode(&nodes[2], parent, nodes, count, child));
    CHECK_CUDA(cudaGraphDestroy(child));

    const Graph graph(parent);
    std::vector<unsigned char> copy(bytes);
    size_t size = 0;
    int grown = 0, shrunk = 0;
    check_sets(rig, "one moved graph", few, [&](const Set &set) {
        grown += size && set.sms.count() > size;
        shrunk += set.sms.count() < size;
        size = set.sms.count();
        CHECK_CUDA(cudaMemsetAsync(memory, 0, bytes, stream));
        graph.move_to(set.get());
        graph.run(stream);
        CHECK_CUDA(cudaMemcpy(copy.data(), memory, bytes, cudaMemcpyDeviceToHost));
        expect(copy == std::vector<unsigned char>(bytes, filler), "the memset node still works");
        expect_exact("a child graph's kernel", of_child.take(), set.sms);
        return rig.marks.take();
    });
    expect(grown > 0 && shrunk > 0, "the graph both grew and shrank");
    CHECK_CUDA(cudaFree(memory));
}

int main() {
    const Rig rig;
    cudaStream_t stream = make_stream();
    cudaStream_t plain = make_stream();
    check_stream(rig, "stream, with no hook", many, stream, plain);
    expect(rig.counts().mode == GPUSHIM_GUARD_OFF, "binding a stream installs no hook");

    const Set early = rig.range(3, 5);
    confine(stream, early);
    rig.hook();
    expect_exact("a stream bound before the hook", rig.run(stream), early.sms);
    check_stream(rig, "stream, hooked", many, stream, plain);

    check_sets(rig, "process", many, [&](const Set &set) {
        REQUIRE(gpushim_process_set_partition(set.get()));
        return rig.run(plain);
    });
    REQUIRE(gpushim_process_clear_partition(rig.device));
    expect_exact("the process, lifted", rig.run(plain), rig.all);

    check_sets(rig, "next launch", many, [&](const Set &set) {
        REQUIRE(gpushim_next_launch_set_partition(set.get()));
        const Sms seen = rig.run(plain);
        expect_exact("the launch after the next", rig.run(plain), rig.all);
        return seen;
    });

    check_stream(rig, "default stream", few, nullptr, cudaStreamPerThread);
    check_stream(rig, "per-thread stream", few, cudaStreamPerThread, nullptr);
    check_precedence(rig, stream, plain);
    check_moved_graph(rig, plain);
    expect(rig.counts().unconfined == 0 && rig.counts().graphs_stuck == 0,
           "the hook counted no launch as unconfined, and no graph as stuck");
}
