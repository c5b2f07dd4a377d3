# No test links libcuda, so each starts, and reports itself skipped, where there is no driver.
if(NOT GPUSHIM_HAVE_CUDA)
  return()
endif()
include("${PROJECT_SOURCE_DIR}/examples/programs.cmake")
gpushim_add_programs(gpu tests)

add_custom_target(gpu_tests)
foreach(name IN LISTS tests)
  add_dependencies(gpu_tests gpu_${name})
  target_include_directories(gpu_${name} PRIVATE "${PROJECT_SOURCE_DIR}/bench")
  target_link_libraries(gpu_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_test(NAME gpu_${name} COMMAND gpu_${name})
  # They share one GPU, and another's kernels would hide SMs.
  set_tests_properties(gpu_${name} PROPERTIES
    LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 180 RUN_SERIAL ON)
endforeach()

get_filename_component(toolkit_root "${CUDAToolkit_BIN_DIR}" DIRECTORY)
target_compile_definitions(gpu_profiler PRIVATE
  TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}" TOOLKIT_ROOT="${toolkit_root}")

# GEMMs rely on the guard, so they do not run if its test has failed.
if(TARGET gpu_gemm)
  set_tests_properties(gpu_guard PROPERTIES FIXTURES_SETUP working_guard)
  set_tests_properties(gpu_gemm PROPERTIES FIXTURES_REQUIRED working_guard)
endif()
