# Checks of the generator, the set-up scripts and the shared library's interface.
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import pytest"
    RESULT_VARIABLE pytest_missing ERROR_QUIET)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    string(REGEX REPLACE "^test_" "tools_" name ${name})
    set(obstacle "")
    if(pytest_missing)
        set(obstacle "needs pytest")
    elseif(name STREQUAL "tools_generate" AND Python3_VERSION VERSION_LESS 3.11)
        set(obstacle "the generator needs Python 3.11")
    elseif(name STREQUAL "tools_exports" AND GPUSHIM_SANITIZE)
        set(obstacle "a sanitized library also links the runtime of its sanitizer")
    endif()
    if(obstacle)
        add_test(NAME ${name} COMMAND sh -c "echo '${obstacle}'; exit 77")
    else()
        add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -m pytest -q ${file})
    endif()
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
        ENVIRONMENT "GPUSHIM_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
endforeach()

# test_generate.py compiles this itself. The target only gives clang-tidy its flags.
add_library(judge_new_bug OBJECT EXCLUDE_FROM_ALL judge_new_bug.c)
target_link_libraries(judge_new_bug PRIVATE gpushim_static gpushim_warnings)
