add_folder(USES debugger/targets debugger/dump debugger/diagnosis debugger/evidence HIDES agent)
