# Writes OUTPUT, a C file with the text of migrations/*.sql and sql/*/*.sql. See scripts.h.

function(embed name pattern)
  file(GLOB paths RELATIVE ${ROOT} ${ROOT}/${pattern})
  set(entries "")
  foreach(path ${paths})
    file(READ ${ROOT}/${path} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND entries "    {\"${path}\", (const char *)(const unsigned char[]){${bytes}0}},\n")
  endforeach()
  list(LENGTH paths count)
  file(APPEND ${OUTPUT} "const struct scripts ${name} = {${count}, (const struct script[]){\n${entries}}};\n")
endfunction()

file(WRITE ${OUTPUT} "#include \"store/scripts.h\"\n")
embed(MIGRATIONS migrations/*.sql)
embed(DEFINITIONS sql/*/*.sql)
