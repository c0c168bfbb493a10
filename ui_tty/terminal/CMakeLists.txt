add_folder(USES base)
