foldpost_program(foldpost demo admin_commands)
