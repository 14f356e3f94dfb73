pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
add_library(unit_main STATIC main.c)
target_link_libraries(unit_main PUBLIC PkgConfig::cmocka)

# The tests mirror the source tree: LAYER/test_NAME.c is one program, linked with that layer.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(test ${tests})
  cmake_path(GET test PARENT_PATH layer)
  cmake_path(GET test STEM stem)
  add_executable(${layer}_${stem} ${test})
  target_include_directories(${layer}_${stem} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${layer}_${stem} PRIVATE siding_${layer} unit_main)
  if(layer MATCHES "config|net") # A file needs some kinds to name.
    target_link_libraries(${layer}_${stem} PRIVATE siding_connectors)
  endif()
  add_test(NAME ${layer}_${stem} COMMAND ${layer}_${stem} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
