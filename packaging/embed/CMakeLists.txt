# The core and all plugins as one static library, for add_subdirectory. See docs/integrating.md.
cmake_minimum_required(VERSION 4.4)
project(viscell C)

cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${root}/common/*.c" "${root}/core/*.c" "${root}/plugins/*.c")
find_path(CGLM_INCLUDE_DIR cglm/cglm.h REQUIRED)
find_package(Threads REQUIRED)

add_library(viscell STATIC ${sources})
add_library(viscell::viscell ALIAS viscell)
set_target_properties(viscell PROPERTIES C_STANDARD 23 C_STANDARD_REQUIRED ON)
target_include_directories(viscell PUBLIC "${root}/include" "${root}" PRIVATE "${CGLM_INCLUDE_DIR}")
target_compile_definitions(viscell PUBLIC VC_STATIC_PLUGIN PRIVATE _GNU_SOURCE VC_NO_DLOPEN)
target_compile_options(viscell PRIVATE -ffp-contract=off -fno-math-errno)
target_link_libraries(viscell PRIVATE Threads::Threads m)
