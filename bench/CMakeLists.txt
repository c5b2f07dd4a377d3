include("${PROJECT_SOURCE_DIR}/examples/programs.cmake")
gpushim_add_programs(bench benchmarks)

if(GPUSHIM_HAVE_CUDA)
  foreach(name IN LISTS benchmarks)
    # Baselines call the driver directly, as a program without gpushim would.
    target_link_libraries(bench_${name} PRIVATE CUDA::cuda_driver)
  endforeach()
endif()
