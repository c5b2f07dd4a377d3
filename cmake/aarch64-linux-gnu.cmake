# Cross-builds for 64-bit Arm with Debian's gcc-aarch64-linux-gnu, and runs tests under qemu-user:
#   cmake -S . -B build-aarch64 --toolchain cmake/aarch64-linux-gnu.cmake
# GPUSHIM_ARM64_ROOT, in the environment, may name a folder of unpacked arm64 packages.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
set(GPUSHIM_CUDA OFF CACHE BOOL "The nvcc on PATH builds for the host")

set(CMAKE_FIND_ROOT_PATH /usr/aarch64-linux-gnu $ENV{GPUSHIM_ARM64_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} "$ENV{GPUSHIM_ARM64_ROOT}")
set(ENV{PKG_CONFIG_LIBDIR} "$ENV{GPUSHIM_ARM64_ROOT}/usr/lib/aarch64-linux-gnu/pkgconfig")
