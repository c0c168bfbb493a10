add_folder(USES ui_dap/requests)
