include_guard(GLOBAL)

# Builds one program from each C and CUDA file of the current folder, as the target
# <prefix>_<name>, and lists the names in <result>. A program named gemm* gets cuBLAS, and is left
# out where the toolkit has none. The same goes for nccl* and NCCL.
function(gpushim_add_programs prefix result)
  set(patterns *.c)
  if(GPUSHIM_HAVE_CUDA)
    list(APPEND patterns *.cu)
    find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_BIN_DIR}/../include")
    find_library(NCCL_LIBRARY nccl HINTS "${CUDAToolkit_LIBRARY_DIR}" "${CUDAToolkit_BIN_DIR}/../lib")
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})

  file(RELATIVE_PATH library_folder "${CMAKE_CURRENT_BINARY_DIR}" "${PROJECT_BINARY_DIR}/lib")

  set(names "")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    if(name MATCHES "^gemm" AND NOT TARGET CUDA::cublas)
      continue()
    endif()
    if(name MATCHES "^nccl" AND NOT (NCCL_INCLUDE_DIR AND NCCL_LIBRARY))
      continue()
    endif()
    set(target ${prefix}_${name})
    list(APPEND names ${name})
    add_executable(${target} "${source}")
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/examples")
    target_link_libraries(${target} PRIVATE gpushim)
    # The run path is stated, not derived from the link line: the build tree can then move to
    # another machine, and the toolkit's stub libcuda can never shadow the driver.
    set_target_properties(${target} PROPERTIES
      OUTPUT_NAME ${name}
      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
      BUILD_WITH_INSTALL_RPATH ON
      INSTALL_RPATH_USE_LINK_PATH OFF
      INSTALL_RPATH "$ORIGIN/${library_folder}")
    if(name MATCHES "^gemm")
      target_link_libraries(${target} PRIVATE CUDA::cublas)
      set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}")
    endif()
    if(name MATCHES "^nccl")
      target_include_directories(${target} SYSTEM PRIVATE "${NCCL_INCLUDE_DIR}")
      target_link_libraries(${target} PRIVATE "${NCCL_LIBRARY}")
      cmake_path(GET NCCL_LIBRARY PARENT_PATH nccl_folder)
      set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "${nccl_folder}")
    endif()
    if(source MATCHES "\\.cu$")
      set_target_properties(${target} PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
      target_compile_options(${target} PRIVATE -Xcompiler=-Wall,-Wextra)
    else()
      target_link_libraries(${target} PRIVATE gpushim_warnings)
    endif()
  endforeach()
  set(${result} ${names} PARENT_SCOPE)
endfunction()
