# The gate under a real mpirun. The flags that keep it on shared memory and loopback are Open MPI 4's.
pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
find_program(MPIRUN NAMES mpirun.openmpi mpirun)

if(GPUSHIM_SANITIZE MATCHES "thread" OR OPEN_MPI_VERSION VERSION_GREATER_EQUAL 5)
    add_test(NAME mpi_gate COMMAND sh -c "echo 'This needs Open MPI 4, and no TSan'; exit 77")
    set_tests_properties(mpi_gate PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()
if(NOT OPEN_MPI_FOUND OR NOT MPIRUN)
    add_test(NAME mpi_gate COMMAND sh -c
        "echo 'Open MPI is missing: run tools/need mpi' && test \"$GPUSHIM_REQUIRE_TOOLS\" != 1 && exit 77")
    set_tests_properties(mpi_gate PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

add_executable(test_gate_mpi test_gate_mpi.c)
target_link_libraries(test_gate_mpi PRIVATE gpushim gpushim_warnings PkgConfig::OPEN_MPI)
set_target_properties(test_gate_mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(scenario no_rank_passes_early a_late_rank_times_out_the_others destroy_after_a_timeout
        creation_times_out halves_have_their_own_gates bad_input_is_explained)
    add_test(NAME mpi_${scenario} COMMAND ${MPIRUN} --allow-run-as-root --oversubscribe -n 4
        --host localhost:4 --bind-to none --mca pml ob1 --mca btl self,vader
        --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1
        $<TARGET_FILE:test_gate_mpi> ${scenario})
    # Open MPI keeps memory until exit.
    set_tests_properties(mpi_${scenario} PROPERTIES
        LABELS mpi TIMEOUT 60 ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endforeach()
