file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(siding_sim ${sources})
target_link_libraries(siding_sim PRIVATE siding_core)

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
