# Beside the core, which it runs.
foldpost_program(gpu-engine gpu_check program)
add_dependencies(bench-programs gpu-engine)
