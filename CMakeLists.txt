cmake_minimum_required(VERSION 3.22)
project(siding VERSION 0.1.0 LANGUAGES C)

option(SIDING_TESTS "Build the unit tests and the simulator" OFF)
option(SIDING_FUZZ "Build the libFuzzer programs (needs clang)" OFF)
option(SIDING_BENCH "Build the benchmark's programs" OFF)
option(SIDING_WERROR "Treat warnings as errors" OFF)
set(SIDING_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
set(SIDING_RDKAFKA_PREFIX "" CACHE PATH "Where a librdkafka other than the system's is installed")
set(SIDING_LIBPQ_PREFIX "" CACHE PATH "Likewise for libpq")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE SIDING_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wvla)
if(SIDING_SANITIZE)
  add_compile_options(-fsanitize=${SIDING_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SIDING_SANITIZE})
else()
  add_compile_options(-fstack-protector-strong "$<$<NOT:$<CONFIG:Debug>>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
  add_link_options(LINKER:-z,relro,-z,now)
endif()
if(SIDING_WERROR)
  add_compile_options(-Werror)
endif()
if(SIDING_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library librabbitmq libcyaml yaml-0.1 libevent_core libevent_extra libevent_openssl libxml-2.0
                yajl libpcre2-8 zlib)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
find_library(CSV_LIBRARY csv REQUIRED)
find_library(XLSX_LIBRARY xlsxwriter REQUIRED)
# Takes only the library's own headers from a prefix, which may also hold those of libxml2 and others.
function(siding_find package library prefix)
  if(NOT prefix)
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
    return()
  endif()
  list(TRANSFORM ARGN PREPEND ${prefix}/include/)
  file(COPY ${ARGN} DESTINATION ${package})
  add_library(PkgConfig::${package} SHARED IMPORTED)
  set_target_properties(PkgConfig::${package} PROPERTIES IMPORTED_LOCATION ${prefix}/lib/${library}
                                                         INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/${package})
endfunction()

siding_find(rdkafka librdkafka.so "${SIDING_RDKAFKA_PREFIX}" librdkafka)
siding_find(libpq libpq.so "${SIDING_LIBPQ_PREFIX}" libpq-fe.h libpq-events.h postgres_ext.h)
# The loader takes these three from beside librdkafka if they are there, and warns if others were linked.
if(SIDING_RDKAFKA_PREFIX AND EXISTS ${SIDING_RDKAFKA_PREFIX}/lib/libcurl.so
   AND EXISTS ${SIDING_RDKAFKA_PREFIX}/lib/libssl.so)
  set(companion_prefix ${SIDING_RDKAFKA_PREFIX})
endif()
siding_find(libcurl libcurl.so "${companion_prefix}" curl)
siding_find(libssl libssl.so "${companion_prefix}" openssl)
siding_find(libcrypto libcrypto.so "${companion_prefix}" openssl)

# A layer is a folder. It links the layers below it and the libraries that it uses.
function(siding_layer name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(siding_${name} STATIC ${sources})
  target_include_directories(siding_${name} PUBLIC ${PROJECT_SOURCE_DIR}/engine ${PROJECT_SOURCE_DIR})
  target_link_libraries(siding_${name} PUBLIC ${ARGN})
endfunction()

siding_layer(base engine/base PkgConfig::libcrypto PkgConfig::libevent_core PkgConfig::yajl Threads::Threads m)
siding_layer(message engine/message siding_base PkgConfig::yajl PkgConfig::libxml-2.0 PkgConfig::libpcre2-8
             ${CSV_LIBRARY})
siding_layer(core engine/core siding_message)
siding_layer(meter engine/meter siding_message)
siding_layer(spreadsheet engine/spreadsheet siding_base ${XLSX_LIBRARY})
siding_layer(config engine/config siding_message PkgConfig::libcyaml PkgConfig::yaml-0.1 PkgConfig::libpq
             PkgConfig::libcurl)
siding_layer(postgres engine/postgres siding_config PkgConfig::libpq PkgConfig::libssl)
siding_layer(net engine/net siding_config PkgConfig::libcurl PkgConfig::libevent_extra PkgConfig::libevent_openssl
             PkgConfig::libssl PkgConfig::zlib)
siding_layer(store engine/store siding_core siding_meter siding_postgres)
siding_layer(target engine/target siding_config siding_core)
siding_layer(stages engine/stages siding_target)
siding_layer(source engine/source siding_stages siding_store)
siding_layer(batch batch siding_net siding_store)
siding_layer(console engine/console siding_net siding_spreadsheet siding_store)
siding_layer(route engine/route siding_batch siding_source)

# The connectors are a layer too. Each is a folder, and brings its own libraries.
add_library(siding_connectors STATIC engine/connectors/registry.c)
target_link_libraries(siding_connectors PUBLIC siding_source siding_net)
function(siding_connector name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS engine/connectors/${name}/*.c)
  target_sources(siding_connectors PRIVATE ${sources})
  target_link_libraries(siding_connectors PUBLIC ${ARGN})
endfunction()

siding_connector(kafka PkgConfig::rdkafka)
siding_connector(rabbitmq PkgConfig::librabbitmq PkgConfig::libssl)
siding_connector(inbox)
siding_connector(http PkgConfig::libcurl)
siding_connector(pull PkgConfig::libpq)
siding_connector(sql PkgConfig::libpq)
siding_connector(files)
if(SIDING_TESTS)
  siding_connector(example)
  set_source_files_properties(engine/connectors/registry.c PROPERTIES COMPILE_DEFINITIONS SIDING_TESTS)
endif()

function(siding_embed target name pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DNAME=${name} -DPATTERN=${pattern} -DOUTPUT=${name}.c -P
            ${PROJECT_SOURCE_DIR}/engine/store/embed.cmake
    DEPENDS engine/store/embed.cmake ${files}
    COMMENT "Embedding ${pattern}"
    VERBATIM)
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/${name}.c)
endfunction()

siding_embed(siding_store MIGRATIONS migrations/*.sql)
siding_embed(siding_store DEFINITIONS sql/*/*.sql)
siding_embed(siding_console CONSOLE_ASSETS engine/console/assets/*)
siding_embed(siding_console CONSOLE_STATEMENTS engine/console/statements/*.sql)

file(GLOB commands CONFIGURE_DEPENDS engine/cli/*.c)
add_executable(siding ${commands})
target_link_libraries(siding PRIVATE siding_connectors siding_console siding_route)
siding_embed(siding STARTER config/starter.yaml)
include(.dev/install.cmake)

if(SIDING_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/sim)
endif()
if(SIDING_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(SIDING_BENCH)
  add_subdirectory(tests/bench)
endif()

if(SIDING_SANITIZE STREQUAL "thread")
  target_sources(siding PRIVATE tests/tsan/c11_threads.c tests/tsan/exceptions.c)
endif()
