# Stand-ins for NVIDIA's libraries, with their sonames. Each has a folder, as two share a soname.
add_executable(test_library_facts test_library_facts.c)
set_target_properties(test_library_facts PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    BUILD_RPATH ${PROJECT_BINARY_DIR}/tests/fake/nccl)
target_link_libraries(test_library_facts PRIVATE test_harness fake_cuda)
target_link_options(test_library_facts PRIVATE LINKER:--disable-new-dtags)
add_dependencies(test_library_facts fake_nvml)
add_test(NAME test_library_facts COMMAND test_library_facts)

function(add_stand_in folder name soversion version)
    add_library(stand_in_${folder} SHARED stand_in.c)
    set_target_properties(stand_in_${folder} PROPERTIES
        OUTPUT_NAME ${name} SOVERSION ${soversion} VERSION ${version}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake/${folder})
    target_link_libraries(stand_in_${folder} PRIVATE gpushim_warnings)
    add_dependencies(test_library_facts stand_in_${folder})
endfunction()
add_stand_in(nccl nccl 2 2)
add_stand_in(cublas cublas 12 12)
add_stand_in(cudnn cudnn 9 9)
add_stand_in(cudart cudart 12 12.8.90)
add_stand_in(cudart-wheel cudart 11.0 11.0)
