add_folder(USES debugger/machine)
embed_text(agent.sh)
embed_text(terminal.sh)
