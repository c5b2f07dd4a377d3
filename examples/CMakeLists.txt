# No example links libcuda, so each starts, and reports itself skipped, where there is no driver.
include(programs.cmake)
gpushim_add_programs(example examples)

foreach(name IN LISTS examples)
  add_test(NAME example_${name} COMMAND example_${name})
  # They share one GPU, and another's kernels would upset which SMs run and which kernels meet.
  set_tests_properties(example_${name} PROPERTIES
    LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 60 RUN_SERIAL ON
    ENVIRONMENT "LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/vendor/leaks.supp")
endforeach()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT GPUSHIM_SANITIZE)
  add_test(NAME example_nccl_gate_torch
    COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/nccl_gate.py")
  set_tests_properties(example_nccl_gate_torch PROPERTIES
    LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 130 RUN_SERIAL ON
    ENVIRONMENT "GPUSHIM_LIBRARY=$<TARGET_FILE:gpushim>;PYTHONPATH=${PROJECT_SOURCE_DIR}/python")
endif()
