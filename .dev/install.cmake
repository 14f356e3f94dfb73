# What `cmake --install` and the .deb hold.
include(GNUInstallDirs)

function(siding_generate what file folder)
  add_custom_command(OUTPUT generated/${file} COMMAND siding generate ${what} > generated/${file} DEPENDS siding)
  add_custom_target(generate_${what} ALL DEPENDS generated/${file})
  install(FILES ${PROJECT_BINARY_DIR}/generated/${file} DESTINATION ${folder})
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
siding_generate(man siding.1 ${CMAKE_INSTALL_MANDIR}/man1)
siding_generate(completion siding ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
siding_generate(schema siding.schema.json ${CMAKE_INSTALL_DATADIR}/siding)

install(TARGETS siding)
install(FILES config/siding.service config/siding-drain.service config/siding-drain.timer DESTINATION lib/systemd/system)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/siding/examples REGEX "(service|timer|demo.yaml)$" EXCLUDE)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Siding project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "message delivery in order within each group")
set(CPACK_PACKAGE_DESCRIPTION
    "Siding reads from Kafka or RabbitMQ and delivers many groups in parallel.\nA group whose message fails is parked in PostgreSQL, where people fix it.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS postgresql)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/postinst ${CMAKE_CURRENT_LIST_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
