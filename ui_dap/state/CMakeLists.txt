# What the adapter keeps between requests: the session, and the numbers by which the editor names its parts.
# Commands' results and reports are shown as the prompt would print them, so it uses the prompt's views.
add_folder(USES ui_dap/protocol ui_tty/views debugger/recording debugger/remote)
