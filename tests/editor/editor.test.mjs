// One process runs every file, so that the schema is generated and each program compiled only once.

import "./protocol.mjs";
import "./dumps.mjs";
import "./recordings.mjs";
import "./host_programs.mjs";
