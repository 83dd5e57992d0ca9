foldpost_library(power_cut work_server collection_server client core)
foldpost_program(power-cut power_cut ${CMAKE_DL_LIBS})
# So that its functions take the place of libpq's.
target_link_options(power-cut PRIVATE LINKER:--export-dynamic-symbol=PQ*)
# Programs look for the core beside themselves.
add_custom_command(TARGET power-cut POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
  ../bin/foldpost-core ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/foldpost-core)
