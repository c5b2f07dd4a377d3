/* Each rank of an mpirun runs the scenario that the argument names. MPI's own barrier orders the
 * steps, so no scenario depends on how fast a rank is. */
#include <gpushim/gate_mpi.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { PHASES = 2000, SHORT_MS = 500, LATE_RANK = 2 };

#define EXPECT(condition) expect((condition), #condition, __LINE__)

static int rank, ranks;

static void expect(bool held, const char *condition, int line) {
    if (held)
        return;
    (void)fprintf(stderr, "rank %d, line %d: %s; last error: %s\n", rank, line, condition,
                  gpushim_last_error());
    _Exit(EXIT_FAILURE);
}

static bool fails(gpushim_status status, gpushim_status expected, const char *words) {
    return status == expected && strstr(gpushim_last_error(), words);
}

static gpushim_gate_options options_with(int64_t timeout_ms) {
    return (gpushim_gate_options){.size = sizeof(gpushim_gate_options),
                                  .name = "step",
                                  .mode = GPUSHIM_GATE_ON,
                                  .timeout_ms = timeout_ms};
}

static gpushim_gate *make_gate(MPI_Comm communicator, int64_t timeout_ms) {
    gpushim_gate_options options = options_with(timeout_ms);
    gpushim_gate *gate = NULL;
    MPI_Barrier(communicator);
    EXPECT(gpushim_gate_create_mpi(&options, communicator, &gate) == GPUSHIM_OK);
    return gate;
}

static void no_rank_passes_early(void) {
    atomic_int *arrivals = NULL;
    MPI_Win window;
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_allocate_shared(rank ? 0 : sizeof *arrivals, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                            &arrivals, &window);
    MPI_Win_shared_query(window, 0, &size, &unit, &arrivals);
    if (rank == 0)
        atomic_store(arrivals, 0);

    gpushim_gate *gate = make_gate(MPI_COMM_WORLD, GPUSHIM_GATE_FOREVER);
    unsigned seed = (unsigned)rank;
    for (int phase = 1; phase <= PHASES; phase++) {
        if (rand_r(&seed) % 8 == 0)
            usleep((unsigned)rand_r(&seed) % 300);
        atomic_fetch_add(arrivals, 1);
        EXPECT(gpushim_gate_pass(gate, rank) == GPUSHIM_OK);
        EXPECT(atomic_load(arrivals) >= phase * ranks);
    }
    gpushim_gate_destroy(gate);
    MPI_Win_free(&window);
}

static void a_late_rank_times_out_the_others(void) {
    gpushim_gate *gate = make_gate(MPI_COMM_WORLD, SHORT_MS);
    if (rank != LATE_RANK) {
        EXPECT(gpushim_gate_arrive(gate, rank) == GPUSHIM_OK);
        for (int attempt = 0; attempt < 2; attempt++)
            EXPECT(fails(gpushim_gate_wait(gate, rank), GPUSHIM_ERROR_TIMEOUT, "did not arrive"));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == LATE_RANK)
        EXPECT(gpushim_gate_arrive(gate, rank) == GPUSHIM_OK);
    EXPECT(gpushim_gate_wait(gate, rank) == GPUSHIM_OK);
    EXPECT(gpushim_gate_pass(gate, rank) == GPUSHIM_OK);
    gpushim_gate_destroy(gate);
}

static void destroy_after_a_timeout(void) {
    gpushim_gate *gate = make_gate(MPI_COMM_WORLD, SHORT_MS);
    if (rank != LATE_RANK)
        EXPECT(gpushim_gate_pass(gate, rank) == GPUSHIM_ERROR_TIMEOUT);
    else
        MPI_Barrier(MPI_COMM_WORLD);
    gpushim_gate_destroy(gate);
    if (rank != LATE_RANK)
        MPI_Barrier(MPI_COMM_WORLD);

    gate = make_gate(MPI_COMM_WORLD, 0);
    EXPECT(gpushim_gate_pass(gate, rank) == GPUSHIM_OK);
    gpushim_gate_destroy(gate);
}

static void creation_times_out(void) {
    MPI_Comm doomed;
    MPI_Comm_dup(MPI_COMM_WORLD, &doomed);
    gpushim_gate_options options = options_with(SHORT_MS);
    gpushim_gate *gate = NULL;
    if (rank != LATE_RANK)
        EXPECT(fails(gpushim_gate_create_mpi(&options, doomed, &gate), GPUSHIM_ERROR_TIMEOUT,
                     "did not call gpushim_gate_create_mpi"));
    EXPECT(gate == NULL);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void halves_have_their_own_gates(void) {
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    gpushim_gate *gate = make_gate(half, 0);
    MPI_Comm_free(&half);
    for (int phase = 0; phase < (rank % 2 ? 3 : 30); phase++)
        EXPECT(gpushim_gate_pass(gate, rank / 2) == GPUSHIM_OK);
    gpushim_gate_destroy(gate);
}

static bool is_refused(const gpushim_gate_options *options, MPI_Comm communicator,
                       const char *words) {
    gpushim_gate *gate = NULL;
    return fails(gpushim_gate_create_mpi(options, communicator, &gate),
                 GPUSHIM_ERROR_INVALID_ARGUMENT, words);
}

static void bad_input_is_explained(void) {
    gpushim_gate_options options = options_with(0);
    EXPECT(is_refused(NULL, MPI_COMM_WORLD, "NULL"));
    EXPECT(is_refused(&options, MPI_COMM_NULL, "MPI_COMM_NULL"));
    options.ranks = 7;
    EXPECT(is_refused(&options, MPI_COMM_WORLD, "ranks is 7, but the communicator has 4"));
    options = options_with(-5);
    EXPECT(is_refused(&options, MPI_COMM_WORLD, "timeout_ms is -5"));
}

#define SCENARIO(name) \
    { #name, name }

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    SCENARIO(no_rank_passes_early),        SCENARIO(a_late_rank_times_out_the_others),
    SCENARIO(destroy_after_a_timeout),     SCENARIO(creation_times_out),
    SCENARIO(halves_have_their_own_gates), SCENARIO(bad_input_is_explained),
};

int main(int argc, char **argv) {
    gpushim_gate_options options = options_with(0);
    EXPECT(is_refused(&options, MPI_COMM_WORLD, "MPI_Init"));
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool found = false;
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        found = true;
        scenarios[i].run();
    }
    EXPECT(found);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
