# fuzz_NAME.c is one libFuzzer program, and seeds/NAME holds the inputs that it starts from:
#
#     CC=clang cmake -S . -B build/fuzz -DSIDING_FUZZ=ON -DSIDING_SANITIZE=address,undefined
#     cmake --build build/fuzz --target fuzz_settings
#     build/fuzz/tests/fuzz/fuzz_settings -max_total_time=60 "$(mktemp -d)" tests/fuzz/seeds/settings
file(GLOB programs CONFIGURE_DEPENDS fuzz_*.c)
foreach(program ${programs})
  cmake_path(GET program STEM name)
  add_executable(${name} ${program})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE siding_connectors)
endforeach()
