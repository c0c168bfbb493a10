add_folder(USES base HIDES agent)
