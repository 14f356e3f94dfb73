foreach(program curl_loop bare_loop target distance)
  add_executable(bench_${program} ${program}.c)
  set_target_properties(bench_${program} PROPERTIES OUTPUT_NAME ${program})
  target_link_libraries(bench_${program} PRIVATE PkgConfig::libcurl PkgConfig::libevent_core PkgConfig::libpq
                                                 PkgConfig::rdkafka)
endforeach()
