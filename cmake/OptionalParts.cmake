# Leaves out, and says so, each part that is on by default but needs something this machine lacks.
# A part that was asked for stays, and stops the configuration with its own error. The choice is
# not cached, so a part comes back with its packages.

# A library is there if its header is.
function(note_missing_headers list)
    while(ARGN)
        list(POP_FRONT ARGN header package)
        unset(folder)
        find_path(folder ${header} NO_CACHE)
        if(NOT folder)
            list(APPEND ${list} ${package})
        endif()
    endwhile()
    set(${list} ${${list}} PARENT_SCOPE)
endfunction()

function(leave_out_if_missing option part)
    if(ARGN AND NOT DEFINED ${option})
        list(JOIN ARGN ", " missing)
        message(NOTICE "gpushim: leaving out ${part}; missing: ${missing}")
        set(${option} OFF PARENT_SCOPE)
    endif()
endfunction()

# A wheel without the command would be broken.
if(NOT PROJECT_IS_TOP_LEVEL OR SKBUILD)
    return()
endif()

note_missing_headers(missing_packages
    cjson/cJSON.h libcjson-dev archive.h libarchive-dev zstd.h libzstd-dev zlib.h zlib1g-dev)
leave_out_if_missing(GPUSHIM_COMMAND "the gpushim command" ${missing_packages})

if(NOT DEFINED GPUSHIM_TESTS)
    note_missing_headers(missing_packages cmocka.h libcmocka-dev)
    find_package(PkgConfig QUIET)
    if(NOT PKG_CONFIG_FOUND)
        list(APPEND missing_packages pkg-config)
    endif()
    find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
    if(NOT Python3_FOUND)
        list(APPEND missing_packages "python3 (3.10 or later)")
    endif()
    leave_out_if_missing(GPUSHIM_TESTS "the tests" ${missing_packages})
endif()
