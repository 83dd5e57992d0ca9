foldpost_program(foldpost-gpu-check runner science program)
set_target_properties(foldpost-gpu-check PROPERTIES EXCLUDE_FROM_ALL ON)
