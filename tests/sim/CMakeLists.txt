file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(siding_world STATIC ${sources})
target_include_directories(siding_world PUBLIC .)
target_link_libraries(siding_world PUBLIC siding_core)

add_executable(siding_sim main.c)
target_link_libraries(siding_sim PRIVATE siding_world)

# tests/sql/test_replay.py runs this one, since it needs a database.
file(GLOB replay_sources CONFIGURE_DEPENDS replay/*.c)
add_executable(siding_replay ${replay_sources})
target_link_libraries(siding_replay PRIVATE siding_world siding_store)

add_test(NAME sim COMMAND siding_sim --seeds 2000)

# The simulator must notice a planted fault, and name a promise that the fault breaks.
function(siding_plant fault promises)
  add_test(NAME sim_catches_${fault} COMMAND siding_sim --seeds 2000 --plant ${fault})
  set_tests_properties(sim_catches_${fault} PROPERTIES PASS_REGULAR_EXPRESSION "seed [0-9]+ breaks (${promises}):")
endfunction()

siding_plant(send-before-checkpoint "No rewind")
siding_plant(park-past-head "Order")
siding_plant(early-ack "No loss")
siding_plant(no-fence "Order|No rewind|No loss")
siding_plant(no-takeover-wait "Order")
siding_plant(unseen-doubt "Order")
siding_plant(unseen-takeover-doubt "Order")
siding_plant(unseen-rewind "Order|No rewind|Progress")
siding_plant(unseen-partition "Order|Spread")
siding_plant(unseen-key "Order")
siding_plant(unseen-repeats "Order|No loss|No rewind")
siding_plant(unseen-returns "No loss")
siding_plant(unseen-restore "Order|No rewind|Progress")
siding_plant(early-close "No rewind")
