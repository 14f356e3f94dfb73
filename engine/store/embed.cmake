# Writes OUTPUT, a C file in which NAME has the text of the files that match PATTERN. See scripts.h.

file(GLOB paths RELATIVE ${ROOT} ${ROOT}/${PATTERN})
set(entries "")
foreach(path ${paths})
  file(READ ${ROOT}/${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND entries "    {\"${path}\", (const char *)(const unsigned char[]){${bytes}0}},\n")
endforeach()
list(LENGTH paths count)
file(WRITE ${OUTPUT} "#include \"store/scripts.h\"\n"
                     "const struct scripts ${NAME} = {${count}, (const struct script[]){\n${entries}}};\n")
