#pragma once

// The commands typed so far, one a line in a file under the state folder. Having none is no failure.

#include <string>
#include <vector>

namespace warpsight {

// The latest thousand, oldest first.
std::vector<std::string> load_history();
void append_history(const std::string& line);

}  // namespace warpsight
