# One request, or a few that belong together, in each file. requests.cpp lists them by name.
add_folder(USES ui_dap/state)
