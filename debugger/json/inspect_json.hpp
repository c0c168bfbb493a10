#pragma once

#include <string>

#include "debugger/inspect/inspection.hpp"

namespace warpsight {

std::string inspection_document(const Inspection& inspection);
std::string code_listing_document(const CodeListing& listing);

}  // namespace warpsight
