#pragma once

// The commands typed so far, one a line in a file under the state folder. A missing file is not an error.

#include <string>
#include <vector>

namespace warpsight {

// Returns the latest thousand commands, oldest first.
std::vector<std::string> load_history();
void append_history(const std::string& line);

}  // namespace warpsight
