add_executable(curl_loop curl_loop.c)
target_link_libraries(curl_loop PRIVATE PkgConfig::libcurl)
