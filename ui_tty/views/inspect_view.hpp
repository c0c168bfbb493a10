#pragma once

#include <string>

#include "debugger/inspect/inspection.hpp"
#include "ui_tty/terminal/styled_text.hpp"

namespace warpsight {

StyledText inspection_text(const Inspection& inspection);

// Each source line stands above the code that was generated for it.
StyledText code_listing_text(const CodeListing& listing);

// One line of SASS or PTX, coloured.
Line code_line_text(const ListingLine& line);

}  // namespace warpsight
